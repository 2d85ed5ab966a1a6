#include "singerlake/base/digest.hpp"

#include <random>

#include <fmt/format.h>
#include <xxhash.h>

namespace singerlake {

std::uint64_t digest_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t random_id() {
  std::random_device source;
  return (std::uint64_t{source()} << 32U) | source();
}

std::string to_hex(std::uint64_t digest) {
  return fmt::format("{:016x}", digest);
}

}  // namespace singerlake
