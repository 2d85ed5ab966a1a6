#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "singerlake/base/bytes.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

enum class JsonStyle : std::uint8_t {
  compact,
  canonical,  // Compact with sorted keys, so equal values give equal text.
  by_value,   // Like canonical, and equal numbers are also spelled alike.
  pretty,     // Indented, with escapes for characters that could control a terminal.
};

std::string to_string(const Json& value, JsonStyle style = JsonStyle::compact);
// The pretty style, indented for a value that lies in `depth` lists or objects.
std::string to_indented_string(const Json& value, std::size_t depth);

// Writes `object` in the pretty style, with one more member at its end: a list that is too long to
// hold in memory. `next_item` gives each item in turn, and then nullopt. The list lies in objects
// that have the keys `path`, of which the last is its own.
void write_pretty_with_list(const Json& object, std::span<const std::string_view> path,
                            const std::function<std::optional<Json>()>& next_item, ByteSink& out);

// Appends a text that is the same for two checked JSON values exactly if they are equal. So 1 and
// 1.0 get the same text, and "1" gets another. This is how keys are compared.
void append_exact_value(std::string& out, std::string_view value, std::string& scratch);

}  // namespace singerlake
