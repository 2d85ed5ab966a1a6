// Everything that depends on how a chunk's file is named is in this module.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/lake/history.hpp"

namespace singerlake {

// A group of chunks whose paths suggest the same stream. The path is only a hint: the messages
// inside decide which stream a chunk holds.
struct StreamFolder {
  std::string folder;  // Both names are percent-decoded, and either may be empty.
  std::string file_prefix;

  bool is_named(std::string_view stream) const {
    return !stream.empty() && (stream == folder || stream == file_prefix);
  }
  const std::string& name() const { return file_prefix.empty() ? folder : file_prefix; }

  friend auto operator<=>(const StreamFolder&, const StreamFolder&) = default;
};

// One file of a lake, as the listing shows it. After maintenance, it may instead be an original
// chunk, which shares a rewritten file with others (see history_listing.hpp).
struct Chunk {
  std::string key;  // The key in the store of the file that holds the chunk.
  // The path by which order and bookmarks know the chunk, relative to the tap's folder.
  std::string path;
  std::size_t folder_index = 0;
  std::optional<SecondRange> named_range;
  std::uint64_t sequence = 0;
  const RewrittenChunk* rewritten = nullptr;  // The history's entry for the file, if it has one.
  const OriginalChunk* original = nullptr;    // Null if this is a whole file.

  std::string_view file_name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
  bool is_whole_rewrite() const { return rewritten != nullptr && original == nullptr; }
  std::uint32_t index_in_file() const {
    return original != nullptr ? static_cast<std::uint32_t>(original - rewritten->originals.data())
                               : 0;
  }
  // Returns false if maintenance has removed all of the chunk's messages, and its file.
  bool has_file() const { return rewritten == nullptr || !rewritten->name.empty(); }
  // Returns null unless this is an original that has lost messages.
  const Removal* removal() const { return original != nullptr ? original->removal.get() : nullptr; }
};

// The order of chunks, which breaks ties between records of one stream that have the same time.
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

// If this is a name that file managers and sync tools give to a copy, returns the name of the
// original. For example, "a (1).singer" gives "a.singer".
std::optional<std::string> original_of_copy(std::string_view file_name);

struct ChunkName {
  std::string_view stream;  // Still percent-encoded. Empty unless a time follows it.
  std::optional<SecondRange> range;
  std::uint64_t sequence = 0;
  // If the name holds no time, this is the name without its extensions. It may be a stream's name
  // too.
  std::string_view bare;
  bool is_flush_time = false;  // The name is just twenty digits, which is how alto names its files.
};

// Parses the name from the right, because stream names may contain hyphens and digits. It accepts
// any name.
ChunkName parse_chunk_name(std::string_view file_name);

// The inverse of parse_chunk_name(). A `sequence` of 0 is left out of the name.
std::string chunk_name_for(std::string_view stream, SecondRange range, std::uint64_t sequence,
                           Codec codec);

// Encodes a stream's name or a tap id for use in a path. Different names give different results. A
// result never escapes its folder, never counts as hidden, and is never too long for a file system.
std::string path_part_for(std::string_view name);

// Returns the first time that appears in a file's name, whether or not the name has a range.
std::optional<Instant> first_time_in_name(std::string_view file_name, const TimeZone& zone);

}  // namespace singerlake
