#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace singerlake {

// XXH3. Bookmarks and catalogs store these, so the function must never change.
std::uint64_t digest_of(std::string_view bytes, std::uint64_t seed = 0);

// For names that no other process may pick.
std::uint64_t random_id();

// Sixteen hexadecimal digits: as a JSON number, a digest would not survive other tools.
std::string to_hex(std::uint64_t digest);

}  // namespace singerlake
