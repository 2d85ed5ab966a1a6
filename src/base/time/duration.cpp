#include "singerlake/base/time/duration.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

std::optional<std::chrono::duration<double>> parse_duration(std::string_view text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  // The unit must be in lower case, because M could mean a month.
  const std::map<std::string_view, double> units{{"", 1},     {"s", 1},    {"m", 60},
                                                 {"min", 60}, {"h", 3600}, {"d", 86'400}};
  const auto unit = units.find(trimmed(text.substr(end - text.data())));
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  return std::chrono::duration<double>(std::min(number * unit->second, 36'525 * 86'400.0));
}

std::string format_duration(std::int64_t seconds) {
  const std::int64_t size = std::abs(seconds);
  if (size < 120) return fmt::format("{} s", seconds);
  if (size < 7200) return fmt::format("{} min", seconds / 60);
  return size < 172'800 ? fmt::format("{} h", seconds / 3600)
                        : fmt::format("{} d", seconds / 86'400);
}

}  // namespace singerlake
