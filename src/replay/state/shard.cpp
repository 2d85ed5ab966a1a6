#include "singerlake/replay/state/shard.hpp"

#include <fmt/core.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

// Appends a normalized form of a key value. Values that any target might treat as equal must land
// in one shard, or two targets would race to write one row. So 1 and "1.0" get the same form, as do
// a UUID in upper and lower case, and one instant in two time zones.
void append_loosely(std::string& out, std::string_view value) {
  std::string scratch;
  if (value.starts_with('{') || value.starts_with('[')) {
    out += to_lower(to_string(Json::from_checked(value), JsonStyle::by_value));
    return;
  }
  if (value.empty()) value = "null";
  const bool is_string = value.starts_with('"');
  const std::string_view text = is_string ? json::unquote(value, scratch) : value;
  const bool is_number = !text.empty() && is_digit(text.back()) &&
                         (is_digit(text.front()) || text.front() == '-') &&
                         (!is_string || !json::check(text).flaw);
  if (is_number) {
    json::append_canonical_number(out, text);
  } else if (const auto time = parse_time(text, TimeZone())) {
    out += to_lower(to_string(time->instant));
  } else {
    out += to_lower(text);
  }
}

}  // namespace

std::optional<Shard> Shard::parse(std::string_view text) {
  const auto parts = split(text, '/');
  if (parts.size() != 2 || !is_all_digits(parts[0]) || !is_all_digits(parts[1]) || text.size() > 19)
    return std::nullopt;
  const Shard shard{std::stoull(std::string(parts[0])), std::stoull(std::string(parts[1]))};
  return shard.index < shard.count ? std::optional(shard) : std::nullopt;
}

bool Shard::holds_key(std::span<const std::string_view> key) const {
  std::string text;
  for (const std::string_view part : key) {
    append_loosely(text, part);
    text += '\n';
  }
  return digest_of(text) % count == index;
}

bool Shard::holds_keyless_chunk(std::string_view file_name) const {
  return digest_of(file_name) % count == index;
}

std::string to_string(const std::optional<Shard>& shard) {
  return shard ? fmt::format("{}/{}", shard->index, shard->count) : "none";
}

}  // namespace singerlake
