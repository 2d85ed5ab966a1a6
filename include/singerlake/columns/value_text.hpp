#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "singerlake/columns/python_time.hpp"
#include "singerlake/columns/utc_offsets.hpp"

namespace singerlake {

// The text that target-postgres leaves in a text column, for values that are not plain strings.

// As PostgreSQL writes a number: 1e3 is "1000". One that would grow by over 1,000 digits stays as
// it was written, so that a short line cannot take much memory.
std::string number_text(std::string_view number);

// As Python writes checked JSON: {"a": [1, "\u00e9"]}. If `replaces_nul`, U+FFFD stands in for NUL
// in the strings one level down. Deeper ones stay escaped, as they do in target-postgres.
std::string python_json_text(std::string_view value, bool replaces_nul);

// As PostgreSQL writes an array: {a,"b c",NULL}. Returns nullopt if the array holds an object.
std::optional<std::string> array_literal(std::string_view array);

// As PostgreSQL writes a timestamp, a date or a time: "2024-03-01 05:00:00.5-05". A timestamp that
// has an offset is moved to `zone`.
std::string time_text(WrittenTime time, ValueType type, const UtcOffsets& zone);

}  // namespace singerlake
