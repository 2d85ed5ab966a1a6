#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake {

enum class Codec : std::uint8_t { none, bzip2, gzip, zstd };
constexpr std::size_t codec_count = 4;

// The functions below need this many of a file's first bytes, if it has them.
constexpr std::size_t longest_magic = 6;

Codec codec_of(std::string_view first_bytes);

// Names a format that we know but do not read, such as "xz-compressed".
std::optional<std::string_view> foreign_format_of(std::string_view first_bytes);

// Compresses `plain` as one complete member (a bzip2 stream, a gzip member or a zstd frame) with a
// checksum. Every standard tool reads a file of concatenated members, so the pieces of a file can
// be compressed in parallel.
std::string compress_member(Codec codec, std::string_view plain);

// Returns how many plain bytes to put in each member, so that splitting a file into members barely
// increases its size.
std::size_t member_size_for(Codec codec);

// Returns an extension such as ".bz2", or an empty string for Codec::none.
std::string_view extension_of(Codec codec);

}  // namespace singerlake
