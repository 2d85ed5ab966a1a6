#include <algorithm>
#include <atomic>
#include <set>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/environment.hpp"
#include "singerlake/s3/s3_store.hpp"
#include "singerlake/s3/s3_writer.hpp"
#include "singerlake/store/local_store.hpp"
#include "singerlake/store/local_writer.hpp"

#include "support/memory_store.hpp"
#include "support/temp_folder.hpp"
#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

// What every kind of store must do. It runs on disk, or under the s3:// URL in
// SINGERLAKE_TEST_STORE, which test_minio.py sets.

namespace {

class AnyPlace {
 public:
  AnyPlace() {
    if (const auto url = environment_variable("SINGERLAKE_TEST_STORE")) {
      url_ = S3Url::parse(*url + '/' + to_hex(random_id()));
    }
  }

  std::unique_ptr<Store> reader(const std::string& path = "") {
    if (!url_) return std::make_unique<LocalStore>(folder_.path() + path);
    return std::make_unique<S3Store>(S3Url{url_->bucket, url_->path + path}, config(), 4 * mebibyte,
                                     log_, std::stop_token());
  }

  std::unique_ptr<WritableStore> writer() {
    if (!url_) return std::make_unique<LocalWriter>(folder_.path());
    return std::make_unique<S3Writer>(*url_, config(), folder_.path(), log_);
  }

 private:
  static AwsConfig config() { return {{}, variables_of_process()}; }

  TempFolder folder_;
  StringSink logged_;
  Log log_{logged_, "test"};
  std::optional<S3Url> url_;
};

bool publish(WritableStore& store, const std::string& key, const std::string& content) {
  const std::size_t name_start = key.rfind('/') + 1;
  const auto draft = store.draft_in(key.substr(0, name_start));
  draft->write(content);
  return draft->publish_as(key.substr(name_start));
}

std::map<std::string, std::string> contents_of(const Store& store) {
  std::map<std::string, std::string> contents;
  store.list([&](std::string_view key) { contents[std::string(key)]; });
  for (const auto& each : contents) store.prefetch(each.first, Reading::whole);
  for (auto& [key, content] : contents) content = all_of(*store.open(key, store.stat(key)));
  return contents;
}

}  // namespace

TEST_CASE("a store gives back over 1,000 files, whatever their names", "[s3][suite]") {
  std::map<std::string, std::string> files{{"empty", ""},
                                           {"large", std::string(9 * mebibyte, 'x') + "end"}};
  for (const char* key :
       {"a+b", "a b", "a%20b", "a%2Bb", "year=2024/a&b?c#d", "größe/注文", "<'\">"})
    files[key] = key;
  for (int i = 0; i < 1010; ++i) files["many + more/" + std::to_string(i)] = std::to_string(i);

  AnyPlace place;
  const auto writer = place.writer();
  writer->check_writable("many + more/");
  for (const auto& [key, content] : files) publish(*writer, key, content);
  for (const char* key : {".hidden", ".git/file"}) publish(*writer, key, "");
  writer->draft_in("")->write("never published");

  CHECK((contents_of(*place.reader()) == files));
  CHECK(writer->names_in("größe/") == Strings{"注文"});
  CHECK(writer->names_in("none/").empty());
  CHECK(writer->contains_any("many + more/", {"1009", "1010"}));
  CHECK_FALSE(writer->contains_any("many + more/", {"1010", "1011"}));

  const auto single = place.reader("/größe/注文");
  CHECK(single->is_single_file());
  CHECK(contents_of(*single) == std::map<std::string, std::string>{{"注文", "größe/注文"}});
}

TEST_CASE("of four writers, one gets each name, even with equal bytes", "[s3][suite]") {
  AnyPlace place;
  std::atomic<int> published = 0;
  WorkerPool(4).for_each_index(4, [&](std::size_t /*index*/, std::size_t /*worker*/) {
    const auto writer = place.writer();
    for (int name = 0; name < 20; ++name)
      published += static_cast<int>(publish(*writer, std::to_string(name), "same"));
  });
  CHECK(published == 20);
  CHECK_FALSE(publish(*place.writer(), "0", "other"));
  CHECK(contents_of(*place.reader()).at("0") == "same");
}

TEST_CASE("a replay from a store resumes, and is the same as from memory", "[s3][suite]") {
  TestLake lake;
  AnyPlace place;
  for (int round = 0; round < 3; ++round) {
    for (const char* stream : {"orders", "users"}) {
      const std::int64_t start = round == 2 ? 5 : round * 1000;  // The last round comes late.
      const std::string key = lake.add_chunk(stream, {start, start + 1});
      publish(*place.writer(), key, lake.store.files[key]);
    }
    lake.options.scope.streams.patterns = {"orders"};
    const Replayed stored = lake.replay_from(*place.reader());
    CHECK(stored.outline() == Strings{"S 0 1", "S 1000 1001", "S 5 6 1000 1001"}[round]);
    CHECK(stored.output == lake.sync().output);
  }
}

}  // namespace singerlake::testing
