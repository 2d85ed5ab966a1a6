#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/codec/codec.hpp"

namespace singerlake {

enum class Codec : std::uint8_t { none, bzip2, gzip, zstd };
constexpr std::size_t codec_count = 4;

// The functions below need this many of a file's first bytes, if it has them.
constexpr std::size_t longest_magic = 6;

Codec codec_of(std::string_view first_bytes);

// Names a format that we know but do not read, such as "xz-compressed".
std::optional<std::string_view> foreign_format_of(std::string_view first_bytes);

// One whole member, with a checksum. Members joined end to end make a file that every standard
// tool reads, so the pieces of a file can be compressed side by side.
std::string compress_member(Codec codec, std::string_view plain);

// How much to put in a member so that splitting costs almost nothing in size.
std::size_t member_size_for(Codec codec);

// ".bz2", or nothing.
std::string_view extension_of(Codec codec);

}  // namespace singerlake
