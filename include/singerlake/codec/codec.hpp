#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace singerlake {

enum class Codec : std::uint8_t { none, bzip2, gzip, zstd };
constexpr std::size_t codec_count = 4;

// The functions below need this many of a file's first bytes, if it has them.
constexpr std::size_t longest_magic = 6;

Codec codec_of(std::string_view first_bytes);

// Names a format that we know but do not read, such as "xz-compressed".
std::optional<std::string_view> foreign_format_of(std::string_view first_bytes);

}  // namespace singerlake
