#include "singerlake/lake/chunk.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {
namespace {

constexpr std::size_t stamp_length = 16;       // 20230117T180903Z
constexpr std::size_t flush_time_length = 20;  // 20230117180903123456

bool strip_suffix(std::string_view& name, std::string_view suffix) {
  if (name.size() < suffix.size() ||
      !equals_ignoring_case(name.substr(name.size() - suffix.size()), suffix)) {
    return false;
  }
  name.remove_suffix(suffix.size());
  return true;
}

bool strip_any_suffix(std::string_view& name, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::any_of(suffixes, [&](auto suffix) { return strip_suffix(name, suffix); });
}

bool strip_codec(std::string_view& name) {
  return strip_any_suffix(name, {".bz2", ".gz", ".zst", ".bzip2", ".gzip", ".zstd"});
}

// Removes the last hyphen and the part after it from `stem`, and returns that part.
std::string_view take_last_part(std::string_view& stem) {
  const std::size_t hyphen = stem.rfind('-');
  const std::string_view part = stem.substr(hyphen + 1);
  stem = stem.substr(0, hyphen == std::string_view::npos ? 0 : hyphen);
  return part;
}

std::optional<Instant> parse_stamp(std::string_view text, const TimeZone& zone) {
  if (text.size() < stamp_length - 1 || text.size() > stamp_length || text[8] != 'T') {
    return std::nullopt;
  }
  const auto time = parse_time(text, zone);
  return time ? std::optional(time->instant) : std::nullopt;
}

std::optional<ChunkName> parse_ranged(std::string_view stem) {
  ChunkName name;
  std::string_view last = take_last_part(stem);
  if (is_all_digits(last)) {
    const auto parsed = std::from_chars(last.data(), last.data() + last.size(), name.sequence);
    if (parsed.ec != std::errc()) return std::nullopt;
    last = take_last_part(stem);
  }
  const std::string_view first = take_last_part(stem);
  if (!first.ends_with('Z') || !last.ends_with('Z')) return std::nullopt;
  const TimeZone utc;
  const auto from = parse_stamp(first, utc);
  const auto to = parse_stamp(last, utc);
  if (!from || !to) return std::nullopt;

  name.stream = stem;
  if (*from <= *to) name.range = SecondRange{from->seconds, to->seconds};
  return name;
}

// Returns whether the name is <time>-<id>.jsonl, as Rejects::publish() writes it. Such files also
// appear if the dead_letter folder is inside the lake.
bool is_list_of_rejects(std::string_view name) {
  if (!strip_suffix(name, ".jsonl")) return false;
  const std::string_view id = take_last_part(name);
  return id.size() == 16 && id.find_first_not_of("0123456789abcdef") == std::string_view::npos &&
         parse_stamp(name, TimeZone());
}

std::optional<Instant> time_at_front(std::string_view text, const TimeZone& zone) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string spelled;
  if (digits == flush_time_length || digits == 14) {
    spelled.append(text.substr(0, 8)).append("T").append(text.substr(8, 6));
    if (digits > 14) spelled.append(".").append(text.substr(14, 6));
  } else if (digits == 8 || digits == 4) {
    spelled = text.substr(0, text.find_first_not_of("0123456789-:TZ"));
  }
  if (digits == 8 && spelled.find('T') != 8) {
    spelled = spelled.substr(0, 8) + "T0000";
  }
  // Use the longest prefix that parses as a time. A hyphen after the time of day starts the next
  // part of the name, and is not read as a UTC offset.
  spelled.resize(std::min(spelled.find('-', 10), spelled.size()));
  for (; spelled.size() >= 8; spelled.pop_back()) {
    const auto time = parse_time(spelled, zone);
    if (time && (text.starts_with("19") || text.starts_with("2"))) return time->instant;
  }
  return std::nullopt;
}

}  // namespace

FileRole role_of(std::string_view file_name) {
  const bool compressed = strip_codec(file_name);
  if (strip_suffix(file_name, ".singer")) return FileRole::chunk;
  if (strip_any_suffix(file_name, {".tmp", ".temp", ".part", ".partial", ".crdownload", ".filepart",
                                   "~", ".lock", ".crc", ".md5", ".sha1", ".sha256", ".rejected",
                                   ":Zone.Identifier"})) {
    return FileRole::side_file;
  }
  if (is_one_of(file_name,
                {"manifest.json", "catalogue.json", "singerlake.json", "_reservoir.json"}) ||
      is_list_of_rejects(file_name)) {
    return FileRole::side_file;
  }
  const bool looks_like_data = compressed ||
                               to_lower(file_name).find(".singer.") != std::string::npos ||
                               strip_any_suffix(file_name, {".jsonl", ".ndjson", ".xz", ".zip"}) ||
                               parse_ranged(file_name.substr(0, file_name.rfind('.')));
  return looks_like_data ? FileRole::stray_data : FileRole::unknown;
}

std::optional<std::string> original_of_copy(std::string_view file_name) {
  std::string_view stem = file_name;
  strip_codec(stem);
  strip_suffix(stem, ".singer");
  if (stem.ends_with('Z')) return std::nullopt;  // The usual case, decided quickly.
  const std::size_t mark =
      std::min({stem.ends_with(')') ? stem.rfind(" (") : std::string_view::npos,
                stem.rfind(" - Copy"), stem.rfind(" copy"), stem.rfind(".sync-conflict-")});
  const bool is_ranged = parse_ranged(stem).has_value();
  if (mark == std::string_view::npos || is_ranged) return std::nullopt;
  return std::string(stem.substr(0, mark)).append(file_name.substr(stem.size()));
}

ChunkName parse_chunk_name(std::string_view file_name) {
  strip_codec(file_name);
  strip_suffix(file_name, ".singer");
  if (const auto ranged = parse_ranged(file_name)) return *ranged;
  if (file_name.size() == flush_time_length && is_all_digits(file_name)) {
    return {.is_flush_time = true};
  }
  std::string_view stem = file_name;
  if (parse_stamp(take_last_part(stem), TimeZone())) return {.stream = stem};
  return {.bare = file_name};
}

std::string chunk_name_for(std::string_view stream, SecondRange range, std::uint64_t sequence,
                           Codec codec) {
  return fmt::format("{}-{}-{}{}.singer{}", path_part_for(stream), to_compact_string(range.first),
                     to_compact_string(range.last),
                     sequence == 0 ? "" : fmt::format("-{}", sequence), extension_of(codec));
}

std::string path_part_for(std::string_view name) {
  const auto encoded = [](std::string_view text, std::string_view plain) {
    return percent_encode(text, [&](char c) {
      return is_letter_or_digit(c) || plain.find(c) != std::string_view::npos;
    });
  };
  std::string part = encoded(name, "-_.");
  if (is_hidden(name) && !part.starts_with('%')) part.replace(0, 1, encoded(name.substr(0, 1), ""));
  // Windows shares drop a trailing dot.
  if (part.ends_with('.')) part.replace(part.size() - 1, 1, "%2E");
  // Of a file name's 255 bytes, this leaves enough for range, sequence and extension.
  constexpr std::size_t longest = 180;
  if (!part.empty() && part.size() <= longest) return part;
  part.resize(std::min({part.size(), longest - 17, part.find('%', longest - 19)}));
  return part + '~' + to_hex(digest_of(name));
}

std::optional<Instant> first_time_in_name(std::string_view file_name, const TimeZone& zone) {
  // Skip the stream's name, because a date in it says nothing about this file.
  for (std::size_t at = parse_chunk_name(file_name).stream.size(); at < file_name.size(); ++at) {
    if (at > 0 && is_digit(file_name[at - 1])) continue;
    if (const auto time = time_at_front(file_name.substr(at), zone)) return time;
  }
  return std::nullopt;
}

}  // namespace singerlake
