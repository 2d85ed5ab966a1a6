#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace singerlake {

// One of `count` disjoint shares of a lake's records.
//
// Which share a record falls in must never change, since bookmarks and the runs of other machines
// rest on it. singerlake(5) spells it out.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  // Reads "i/n".
  static std::optional<Shard> parse(std::string_view text);

  // `key` is the JSON text of each part, in the order of their names, and empty where it is absent.
  bool holds_key(std::span<const std::string_view> key) const;
  bool holds_keyless_chunk(std::string_view file_name) const;

  friend bool operator==(const Shard&, const Shard&) = default;
};

// "0/4", or for no shard, "none".
std::string to_string(const std::optional<Shard>& shard);

}  // namespace singerlake
