#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/base/time/instant.hpp"
// The one place that knows how a chunk's file is named.
#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/codec/codec.hpp"

namespace singerlake {

// Chunks whose paths hint at the same stream. Only the messages can confirm a hint.
struct StreamFolder {
  std::string folder;  // Decoded, and either may be empty.
  std::string file_prefix;

  bool is_named(std::string_view stream) const {
    return !stream.empty() && (stream == folder || stream == file_prefix);
  }
  const std::string& name() const { return file_prefix.empty() ? folder : file_prefix; }

  friend auto operator<=>(const StreamFolder&, const StreamFolder&) = default;
};

// One file of a lake, as the listing shows it.
struct Chunk {
  std::string key;   // In the store.
  std::string path;  // From the tap's folder.
  std::size_t folder_index = 0;
  std::optional<SecondRange> named_range;
  std::uint64_t sequence = 0;

  std::string_view file_name() const { return std::string_view(key).substr(key.rfind('/') + 1); }
};

// Decides between records of one stream that have the same time.
struct ChunkOrder {
  SecondRange range;
  std::uint64_t sequence = 0;
  std::string path;

  friend auto operator<=>(const ChunkOrder&, const ChunkOrder&) = default;
};

enum class FileRole : std::uint8_t {
  chunk,
  side_file,   // A manifest, a lock, a checksum or a half-written file.
  stray_data,  // Looks like data, but is not named as a chunk.
  unknown,     // Only its bytes can tell whether it holds messages.
};

FileRole role_of(std::string_view file_name);

// For a name such as "a (1).singer", which file managers and sync tools give a copy: "a.singer".
std::optional<std::string> original_of_copy(std::string_view file_name);

struct ChunkName {
  std::string_view stream;  // Still percent-encoded. Empty unless a time follows it.
  std::optional<SecondRange> range;
  std::uint64_t sequence = 0;
  std::string_view bare;       // All of a name that holds no time, which may be a stream's too.
  bool is_flush_time = false;  // Twenty digits and nothing else, as alto names its files.
};

// Reads from the right, since stream names hold hyphens and digits. Any name gives a result.
ChunkName parse_chunk_name(std::string_view file_name);

// The inverse. `sequence` 0 is not written.
std::string chunk_name_for(std::string_view stream, SecondRange range, std::uint64_t sequence,
                           Codec codec);

// A stream's name or a tap id as it stands in a path. No two names share one, and it neither
// leaves its folder, hides, nor is too long for a file system.
std::string path_part_for(std::string_view name);

// The first time in any file's name, ranged or not.
std::optional<Instant> first_time_in_name(std::string_view file_name, const TimeZone& zone);

}  // namespace singerlake
