#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace singerlake {

// One of `count` disjoint parts of a lake's records.
//
// The rule that assigns a record to a shard must never change, because stored bookmarks and runs on
// other machines depend on it. singerlake(5) specifies the rule.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  // Parses "i/n". Returns nullopt if the text has another form, or if i is not less than n.
  static std::optional<Shard> parse(std::string_view text);

  // `key` holds the JSON text of each key property, sorted by property name. The text is empty if
  // the record lacks that property.
  bool holds_key(std::span<const std::string_view> key) const;
  bool holds_keyless_chunk(std::string_view file_name) const;

  friend auto operator<=>(const Shard&, const Shard&) = default;
};

// Returns text such as "0/4", or "none" if there is no shard.
std::string to_string(const std::optional<Shard>& shard);

}  // namespace singerlake
