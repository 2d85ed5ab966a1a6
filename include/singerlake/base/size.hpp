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

// Parses "4096", "64MiB" or "1.5 GB". The units kB, MB, GB and TB are powers of 1,000. Units such
// as KiB and K are powers of 1,024.
std::optional<std::uint64_t> parse_size(std::string_view text);

// "12.3 MiB"
std::string format_size(std::uint64_t bytes);

}  // namespace singerlake
