#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace singerlake {

// Values that Python writes as JSON, but that PostgreSQL and other targets cannot store.
enum class Hazard : std::uint8_t { nul, lone_surrogate, non_finite_number };

// A quick test for lines that need find_hazards(). If it returns false, the line has no NUL and no
// lone surrogate. It does not look for NaN or Infinity.
inline bool may_hold_hazardous_text(std::string_view line) {
  const std::size_t escape = line.find('\\');
  return escape != std::string_view::npos && line.find("\\u", escape) != std::string_view::npos;
}

// Calls `visit` with each hazard in checked JSON, and the part of `text` that spells it.
void find_hazards(std::string_view text,
                  const std::function<void(Hazard, std::string_view)>& visit);

}  // namespace singerlake
