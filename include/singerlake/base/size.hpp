#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;
constexpr std::size_t gibibyte = 1024 * mebibyte;

// Reads "4096", "64MiB" or "1.5 GB". kB, MB, GB and TB count in thousands; KiB and K in 1,024s.
std::optional<std::uint64_t> parse_size(std::string_view text);

// "12.3 MiB"
std::string format_size(std::uint64_t bytes);

}  // namespace singerlake
