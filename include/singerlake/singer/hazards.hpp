#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

// What Python writes as JSON, but PostgreSQL and others cannot store.
enum class Hazard : std::uint8_t { nul, lone_surrogate, non_finite_number };

// A quick look that misses neither of the first two.
inline bool may_hold_hazardous_text(std::string_view line) {
  const std::size_t escape = line.find('\\');
  return escape != std::string_view::npos && line.find("\\u", escape) != std::string_view::npos;
}

// Calls `visit` with each hazard in checked JSON, and the part of `text` that spells it.
void find_hazards(std::string_view text,
                  const std::function<void(Hazard, std::string_view)>& visit);

// Makes `out` a checked RECORD line in whose record NULs are gone, lone surrogates are U+FFFD, and
// NaN and Infinity are null. Returns whether there was any.
bool sanitize(std::string_view line, std::string& out);

}  // namespace singerlake
