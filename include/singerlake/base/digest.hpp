#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace singerlake {

// Returns the XXH3 hash. Bookmarks and catalogs store these digests, so the function must never
// change.
std::uint64_t digest_of(std::string_view bytes, std::uint64_t seed = 0);

// Returns a random number, for a name that no other process will pick.
std::uint64_t random_id();

// Returns sixteen hexadecimal digits. Digests are stored as text, because other tools would round a
// JSON number of this size.
std::string to_hex(std::uint64_t digest);

}  // namespace singerlake
