#include "singerlake/replay/state/bookmark.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json::string(text);
}

// File names need not be UTF-8, but JSON must.
std::string as_json_text(std::string_view path) {
  return percent_encode(path, [](unsigned char byte) { return byte != '%' && byte < 0x80; });
}

Json time_json(Instant time) {
  return Json::string(to_string(time));
}

constexpr std::size_t name_digest_digits = 8;
constexpr std::size_t fingerprint_digits = 12;

Json arrivals_json(const Arrivals& arrivals) {
  Json json = Json::array(
      {Json::string(fmt::format("{:0{}x}", fmt::join(arrivals.newest, ""), fingerprint_digits))});
  if (const auto& times = arrivals.times) {
    for (const Instant time : {times->earliest, times->latest_unlisted, times->latest})
      json.items().push_back(time_json(time));
  }
  return json;
}

Json progress_json(const AppendProgress& progress) {
  const Mark& mark = progress.last_sent;
  return Json::array({time_json(mark.time), Json::string(to_hex(progress.chunk_digest)),
                      time_json({mark.chunk.range.first}), time_json({mark.chunk.range.last}),
                      Json::count(mark.chunk.sequence), Json::count(mark.line_number),
                      Json::count(progress.chunks.count),
                      Json::string(to_hex(progress.chunks.digest)),
                      arrivals_json(progress.arrivals)});
}

// Reads the members of a bookmark, and throws an error that names the first invalid one.
class Reader {
 public:
  explicit Reader(const Json& bookmark) : bookmark_(bookmark) {}

  std::string text(std::string_view key) const {
    require(bookmark_[key].is_string() || bookmark_[key].is_null(), key);
    return bookmark_[key].text();
  }

  // The tap sends such a version in a message, so it must be one JSON value on one line.
  std::string version(std::string_view key) const {
    std::string result = text(key);
    require(result.empty() || (!json::check(result).flaw && result.find('\n') == std::string::npos),
            key);
    return result;
  }

  bool boolean(std::string_view key) const {
    require(bookmark_[key].is_boolean(), key);
    return bookmark_[key].is_true();
  }

  Instant time(std::string_view key) const { return instant(bookmark_[key], key); }

  std::optional<Shard> shard(std::string_view key) const {
    const auto parsed = Shard::parse(text(key));
    require(parsed || bookmark_[key].is_null(), key);
    return parsed;
  }

  std::uint64_t count(std::string_view key) const { return number(bookmark_[key], 10, key); }

  std::vector<std::string> texts(std::string_view key) const {
    auto list = bookmark_[key].as_strings();
    if (!list) throw damaged(key);
    return std::move(*list);
  }

  DroppedProperties dropped(std::string_view key) const {
    auto parsed = DroppedProperties::from_text(text(key));
    if (!parsed) throw damaged(key);
    return std::move(*parsed);
  }

  BandDigests bands(std::string_view key, std::string_view key_of_names) const {
    require(bookmark_[key].is_array(), key);
    BandDigests result;
    for (const Json& item : bookmark_[key].items()) {
      const auto& parts = item.items();
      require(parts.size() == 3 && number(parts[0], 10, key) <= ChunkDigests::oldest_band, key);
      result[static_cast<int>(number(parts[0], 10, key))] = {number(parts[1], 10, key),
                                                             number(parts[2], 16, key)};
    }
    const auto names = hex_numbers(bookmark_[key_of_names], name_digest_digits, key_of_names);
    if (names.size() != result.size()) return result;
    for (auto name = names.begin(); auto& [band, digest] : result)
      digest.name_digest = static_cast<std::uint32_t>(*name++);
    return result;
  }

  std::optional<Arrivals> arrivals(std::string_view key) const {
    if (bookmark_[key].is_null()) return std::nullopt;
    return arrivals_in(bookmark_[key], key);
  }

  std::optional<AppendProgress> progress(std::string_view key) const {
    if (bookmark_[key].is_null()) return std::nullopt;
    const auto& parts = bookmark_[key].items();
    require(parts.size() == 9, key);
    const SecondRange range{instant(parts[2], key).seconds, instant(parts[3], key).seconds};
    return AppendProgress{
        {instant(parts[0], key), {range, number(parts[4], 10, key)}, number(parts[5], 10, key)},
        number(parts[1], 16, key),
        {number(parts[6], 10, key), number(parts[7], 16, key)},
        arrivals_in(parts[8], key)};
  }

 private:
  static Arrivals arrivals_in(const Json& value, std::string_view key) {
    const auto& parts = value.items();
    require(parts.size() == 1 || parts.size() == 4, key);
    Arrivals result{hex_numbers(parts[0], fingerprint_digits, key)};
    std::ranges::sort(result.newest);
    if (parts.size() == 4)
      result.times = {instant(parts[1], key), instant(parts[2], key), instant(parts[3], key)};
    return result;
  }

  static Instant instant(const Json& value, std::string_view key) {
    const auto parsed = value.is_string() ? parse_time(value.text(), TimeZone()) : std::nullopt;
    if (!parsed) throw damaged(key);
    return parsed->instant;
  }

  // Reads a string of numbers that each have the same number of digits.
  static std::vector<std::uint64_t> hex_numbers(const Json& value, std::size_t digits,
                                                std::string_view key) {
    require((value.is_string() || value.is_null()) && value.text().size() % digits == 0, key);
    std::vector<std::uint64_t> numbers;
    for (std::size_t start = 0; start < value.text().size(); start += digits)
      numbers.push_back(number(Json::string(value.text().substr(start, digits)), 16, key));
    return numbers;
  }

  static std::uint64_t number(const Json& value, int base, std::string_view key) {
    if (const auto whole = value.as_integer(); base == 10 && whole >= 0) return whole.value_or(0);
    std::uint64_t result = 0;
    const char* const end = value.text().data() + value.text().size();
    const auto parsed = std::from_chars(value.text().data(), end, result, base);
    require(parsed.ec == std::errc() && parsed.ptr == end, key);
    return result;
  }

  static Error damaged(std::string_view key) {
    return {ErrorKind::usage, fmt::format("is damaged: its \"{}\" is missing or wrong", key)};
  }

  static void require(bool holds, std::string_view key) {
    if (!holds) throw damaged(key);
  }

  const Json& bookmark_;
};

void check_format(const Json& value) {
  // Other taps store a table version under the same key. Theirs is a time in milliseconds, so a
  // large number does not mean a later format.
  constexpr std::int64_t highest_format = 1000;
  const std::int64_t version = value["version"].as_integer().value_or(0);
  if (version > Bookmark::format_version && version < highest_format) {
    throw Error(
        ErrorKind::usage,
        fmt::format("has format {}, which needs a later release of tap-singerlake", version));
  }
  if (version != Bookmark::format_version || !value.contains("chunk")) {
    throw Error(ErrorKind::usage, "was not written by tap-singerlake");
  }
}

}  // namespace

// Runners such as Meltano deep-merge a new state into the old one, which would keep stale members.
// So no value is an object, and every key but dropped_properties is always written.
Json to_json(const Bookmark& bookmark) {
  Json seen = Json::array();
  std::string seen_names;
  for (const auto& [band, digest] : bookmark.seen) {
    seen_names += fmt::format("{:0{}x}", digest.name_digest, name_digest_digits);
    seen.items().push_back(Json::array(
        {Json::integer(band), Json::count(digest.count), Json::string(to_hex(digest.digest))}));
  }
  // Only the latest 16 partial versions are kept. A bookmark must stay small, and only a rewind
  // meets an old version again.
  const auto& partial = bookmark.versions.partial;
  const std::vector latest_partial(
      partial.end() - std::min<std::ptrdiff_t>(std::ssize(partial), 16), partial.end());
  const Mark& mark = bookmark.last_sent;
  Json json = Json::object({
      {"version", Json::integer(Bookmark::format_version)},
      {"time", time_json(mark.time)},
      {"chunk", Json::string(as_json_text(mark.chunk.path))},
      {"chunk_first", time_json({mark.chunk.range.first})},
      {"chunk_last", time_json({mark.chunk.range.last})},
      {"chunk_sequence", Json::count(mark.chunk.sequence)},
      {"line", Json::count(mark.line_number)},
      {"seen", std::move(seen)},
      {"seen_names", Json::string(seen_names)},
      {"arrivals", bookmark.arrivals ? arrivals_json(*bookmark.arrivals) : Json()},
      {"appending", bookmark.appending ? progress_json(*bookmark.appending) : Json()},
      {"filed_as", text_or_null(bookmark.filed_as)},
      {"table_version", text_or_null(bookmark.versions.in_force)},
      {"cut_versions", Json::strings(latest_partial)},
      {"next_version_is_cut", Json::boolean(bookmark.versions.next_is_partial)},
      {"first_version", text_or_null(bookmark.versions.first)},
      {"start_is_whole", Json::boolean(bookmark.versions.start_is_whole)},
      {"active_version", text_or_null(bookmark.versions.active)},
      {"owed_version", text_or_null(bookmark.versions.owed)},
      {"has_unversioned", Json::boolean(bookmark.versions.has_unversioned)},
      {"tap_id", text_or_null(bookmark.tap_id)},
      {"shard", bookmark.shard ? Json::string(to_string(bookmark.shard)) : Json()},
      {"timezone", Json::string(bookmark.time_zone)},
      {"trust_file_names", Json::boolean(bookmark.trust_file_names)},
      {"start_date", bookmark.start ? time_json(*bookmark.start) : Json()},
  });
  // This key can be omitted. If a deep merge keeps an old value, that only declares columns that
  // the table already has.
  if (bookmark.dropped.empty()) return json;
  json.set("dropped_properties", Json::string(bookmark.dropped.to_text()));
  // This leaves room for a runner's white space within 4 KiB.
  constexpr std::size_t longest_bookmark = 3800;
  if (to_string(json).size() > longest_bookmark)
    json.set("dropped_properties", Json::string(DroppedProperties::unlisted().to_text()));
  return json;
}

Bookmark bookmark_from(const Json& value) {
  check_format(value);
  const Reader read(value);
  return {
      .tap_id = read.text("tap_id"),
      .shard = read.shard("shard"),
      .time_zone = read.text("timezone"),
      .trust_file_names = read.boolean("trust_file_names"),
      .start =
          value["start_date"].is_null() ? std::nullopt : std::optional(read.time("start_date")),
      .last_sent = {read.time("time"),
                    {{read.time("chunk_first").seconds, read.time("chunk_last").seconds},
                     read.count("chunk_sequence"),
                     percent_decode(read.text("chunk"))},
                    read.count("line")},
      .filed_as = read.text("filed_as"),
      .seen = read.bands("seen", "seen_names"),
      .arrivals = read.arrivals("arrivals"),
      .appending = read.progress("appending"),
      .versions = {.in_force = read.text("table_version"),
                   .partial = read.texts("cut_versions"),
                   .next_is_partial = read.boolean("next_version_is_cut"),
                   .first = read.text("first_version"),
                   .start_is_whole = value["start_is_whole"].is_true(),
                   .active = read.version("active_version"),
                   .owed = read.version("owed_version"),
                   .has_unversioned = value.contains("has_unversioned")
                                          ? read.boolean("has_unversioned")
                                          : value["table_version"].is_null()},
      .dropped = read.dropped("dropped_properties"),
  };
}

}  // namespace singerlake
