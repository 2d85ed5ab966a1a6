#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/base/time/instant.hpp"

namespace singerlake {

// Chunks whose paths hint at the same stream. Only the messages can confirm a hint.
struct Shelf {
  std::string folder;  // Decoded, and either may be empty.
  std::string file_prefix;

  bool is_named(std::string_view stream) const {
    return !stream.empty() && (stream == folder || stream == file_prefix);
  }
  const std::string& name() const { return file_prefix.empty() ? folder : file_prefix; }

  friend auto operator<=>(const Shelf&, const Shelf&) = default;
};

// One file of a lake, as the listing shows it.
struct Chunk {
  std::string key;   // In the store.
  std::string path;  // From the tap's folder.
  std::size_t shelf = 0;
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

}  // namespace singerlake
