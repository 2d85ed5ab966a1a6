#include "singerlake/base/size.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

std::optional<double> bytes_in_unit(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t index = std::string_view("kmgt").find(unit.front());
  if (index == std::string_view::npos) return std::nullopt;
  const auto power = static_cast<double>(index + 1);
  unit.remove_prefix(1);
  if (unit == "b") return std::pow(1000, power);
  if (unit.empty() || unit == "i" || unit == "ib") return std::pow(1024, power);
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  text.remove_prefix(end - text.data());
  if (text.starts_with(' ')) text.remove_prefix(1);

  const auto unit = bytes_in_unit(to_lower(text));
  if (error != std::errc() || !unit || number * *unit >= 0x1p62) return std::nullopt;
  return static_cast<std::uint64_t>(std::round(number * *unit));
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < kibibyte) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double number = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; number >= 1024 && unit + 1 < units.size(); ++unit) number /= 1024;
  return fmt::format("{:.1f} {}", number, units[unit]);
}

}  // namespace singerlake
