#include "singerlake/lake/listing.hpp"

#include <fmt/format.h>

#include "singerlake/lake/chunk.hpp"

#include "support/memory_store.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// "@" in a name stands for a range.
std::string spelled_out(std::string name) {
  const std::size_t at = name.find('@');
  return at == std::string::npos ? name : name.replace(at, 1, "20230117T180903Z-20230117T181107Z");
}

struct Listed {
  Listed(const std::string& root, const Strings& keys, const std::string& tap_id = "") {
    MemoryStore store;
    store.root_path = root;
    for (const std::string& key : keys) store.files[spelled_out(key)] = "";
    Log log(sink, "test");
    error = error_of([&] { listing = list_lake(store, tap_id, log); });
    for (const Chunk& chunk : listing.chunks) CHECK_FALSE(store.opened.contains(chunk.key));
  }

  // "<tap> <stream> <folders from the tap's>" of the only chunk.
  std::string place() const {
    if (listing.chunks.size() != 1) return error;
    const Chunk& chunk = listing.chunks[0];
    return fmt::format("{} {} {}", listing.tap_id, listing.folders[chunk.folder_index].name(),
                       chunk.path.substr(0, chunk.path.rfind('/') + 1));
  }

  StringSink sink;
  Listing listing;
  std::string error;
};

}  // namespace

TEST_CASE("chunk names are parsed from the right", "[lake]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"users-@.singer.bz2", "users ranged 0"},
      {"users-@-12.singer", "users ranged 12"},
      {"db-2-users-7-@.SINGER.GZ", "db-2-users-7 ranged 0"},
      {"a-20200101T000000Z-@-1.singer.zst", "a-20200101T000000Z ranged 1"},
      {"@.singer", " ranged 0"},
      {"users.singer", "  0"},
      {"users-20230117T180903.singer.gz", "users  0"},
      {"users-20230117T180903Z.singer.gz", "users  0"},
      {"users-20230117T181107Z-20230117T180903Z.singer", "users  0"},
      {"users-20230117T180903Z-20231317T181107Z.singer", "  0"},
      {"users-@-99999999999999999999999.singer", "  0"},
  };
  for (const auto& [text, expected] : cases) {
    const std::string file_name = spelled_out(text);
    const ChunkName name = parse_chunk_name(file_name);
    CHECK(fmt::format("{} {} {}", name.stream, name.range ? "ranged" : "", name.sequence) ==
          expected);
  }
  CHECK(parse_chunk_name(spelled_out("@.singer")).range == SecondRange{1673978943, 1673979067});
}

TEST_CASE("the first time in a name is found", "[lake]") {
  const auto time_in = [](const std::string& name) {
    const auto time = first_time_in_name(spelled_out(name), TimeZone());
    return time ? to_string(*time) : "none";
  };
  CHECK(time_in("log-2020-01-01-@.singer") == "2023-01-17T18:09:03Z");
  CHECK(time_in("users-20230117T180903.singer.gz") == "2023-01-17T18:09:03Z");
  CHECK(time_in("20230117180903123456.singer.gz") == "2023-01-17T18:09:03.123456Z");
  CHECK(time_in("export-2023-01-17.jsonl") == "2023-01-17T00:00:00Z");
  CHECK(time_in("export_20230117.jsonl") == "2023-01-17T00:00:00Z");
  CHECK(time_in("users-1673978943.singer") == "none");
  CHECK(time_in("users.singer") == "none");
}

TEST_CASE("every layout is understood from every root", "[lake]") {
  const std::vector<std::array<std::string, 3>> cases{
      {"/lake", "raw/t/users/users-@.singer", "t users users/"},
      {"/lake/raw", "t/users/users-@.singer", "t users users/"},
      {"/lake/raw/t", "users/users-@.singer", "t users users/"},
      {"/lake/raw/t/users", "users-@.singer", "t users users/"},
      {"/lake", "raw/t/users/@.singer", "t users users/"},
      {"/lake/raw", "t/users/@.singer", "t users users/"},
      {"/lake/raw/t/users", "@.singer", "t users users/"},
      {"/lake", "raw/t/users/users.singer", "t users users/"},
      {"/lake", "raw/t/users/H4sh/year=2023/month=9/users-@.singer",
       "t users users/H4sh/year=2023/month=9/"},
      {"/lake/raw/t", "users/H4sh/2023/9/@.singer", "t users users/H4sh/2023/9/"},
      {"/lake", "raw/t%2F1/a%20b/a%20b-@.singer", "t/1 a b a%20b/"},
      {"/lake", "raw/t/raw/raw-@.singer", "t raw raw/"},
      {"/lake", "raw/users/users/users-@.singer", "users users users/"},
      {"/copy", "tap-x/users/@.singer", "tap-x users users/"},
      {"/copy", "shop/users/@.singer", "shop users users/"},
      {"/data/raw", "users/users.singer", " users users/"},
      {"/lake", "raw/t/2023/h1/2023/2023-@.singer", "t 2023 2023/h1/2023/"},
      {"/lake", "raw/2024/2024/2024-@.singer", "2024 2024 2024/"},
      {"/copy", "users/H4sh/@.singer", " users users/H4sh/"},
      {"/copy/users", "2023/@.singer", " users 2023/"},
      {"/out", "users/users-20230117T180903.singer.gz", " users users/"},
      {"/data/raw", "users/users-20230117T180903.singer.gz", " users users/"},
      {"/out", "a/b/a/b-20230117T180903.singer.gz", " a/b a/b/a/"},
      {"/out", "v1/a/b/v1/a/b-20230117T180903.singer.gz", " v1/a/b v1/a/b/v1/a/"},
      {"/out/2023", "s/2023/s-20230117T180903.singer.gz", " s s/2023/"},
      {"/alto/tap-x", "users/5680e8/20230117180903123456.singer.gz", " users users/5680e8/"},
      {"/alto", "dev/tap-x/users/5680e8/20230117180903123456.singer.gz",
       "tap-x users users/5680e8/"},
      {"/flat", "users-@.singer", " users "},
      {"/flat", "messages.singer", "  "},
  };
  for (const auto& [root, key, expected] : cases) {
    CAPTURE(root, key);
    CHECK(Listed(root, {key}).place() == expected);
  }
}

TEST_CASE("several taps need a tap_id, and the error lists them", "[lake]") {
  const Strings keys{"raw/a/s/s-@.singer", "raw/b/s/s-@.singer"};
  CHECK_HOLDS(Listed("/lake", keys).error, "several taps. Set tap_id (--tap-id) to one of: a, b");
  CHECK(Listed("/lake", keys, "b").place() == "b s s/");
  CHECK_HOLDS(Listed("/lake", keys, "c").error, "no tap 'c'");
  CHECK_HOLDS(Listed("/lake/raw/a", {"s/s-@.singer"}, "b").error, "no tap 'b'");
  CHECK(Listed("/out", {"s/s-@.singer"}, "any").place() == " s s/");
}

TEST_CASE("side files are passed over in silence, and stray data with a warning", "[lake]") {
  const Listed quiet("/lake",
                     {"raw/t/s/s-@.singer", "raw/manifest.json", "singerlake.lock",
                      "raw/t/s/s-@.singer.gz.tmp", "raw/t/_reservoir.json", "README.md",
                      "rejected/t/1.jsonl", "dead/20240301T000000Z-388f83c95d87c2df.jsonl"});
  CHECK(quiet.place() == "t s s/");
  CHECK(quiet.sink.text.empty());

  for (const char* stray : {"raw/t/s/a.jsonl", "raw/t/s/a.singer.xz", "raw/t/s/a.json.gz",
                            "raw/t/s/s-@.json", "loose.singer"}) {
    const Listed warned("/lake", {"raw/t/s/s-@.singer", stray});
    CHECK(warned.place() == "t s s/");
    CHECK_HOLDS(warned.sink.text, spelled_out(stray));
  }
  CHECK_HOLDS(Listed("/lake", {"raw/manifest.json"}).error, "holds no chunk");
}

TEST_CASE("a tap's saved output is warned of under any name", "[lake]") {
  const auto is_warned_of = [](const std::string& content, bool is_readable = true) {
    MemoryStore store;
    store.files = {{spelled_out("raw/t/s/s-@.singer"), ""}, {"users.json", content}};
    if (!is_readable) store.unreadable = {"users.json"};
    StringSink sink;
    Log log(sink, "test");
    CHECK(list_lake(store, "", log).chunks.size() == 1);
    return sink.text.find("users.json") != std::string::npos;
  };
  const std::string schema = R"({"type": "SCHEMA", "stream": "users", "schema": {}})";
  CHECK(is_warned_of(schema));
  CHECK(is_warned_of("\xEF\xBB\xBF\r\n{\"type\":\"STATE\",\"value\":{}}\r\n" + schema));
  CHECK(is_warned_of(R"({"key_properties":[],"schema":{"title":")" + std::string(100'000, 'a')));
  CHECK_FALSE(is_warned_of(R"({"streams":[{"stream":"users","key_properties":[]}]})"));
  CHECK_FALSE(is_warned_of(R"({"type":"STATE","value":{}})"));
  CHECK_FALSE(is_warned_of("Each file starts with " + schema));
  CHECK_FALSE(is_warned_of(schema, false));
}

}  // namespace singerlake::testing
