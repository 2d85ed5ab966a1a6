#include "singerlake/codec/bzip2/checksum.hpp"

#include <array>

#ifdef SINGERLAKE_HAS_ISAL
#include <isa-l/crc.h>
#endif

namespace singerlake::bzip2 {
namespace {

// remainders[n][b] is the CRC remainder of byte b followed by n zero bytes. With these tables the
// loop handles eight bytes at a time ("slicing-by-8").
constexpr auto remainders = [] {
  constexpr std::uint32_t polynomial = 0x04C11DB7;
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t value = byte << 24U;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) value = (value << 1U) ^ ((value >> 31U) * polynomial);
      table[byte] = value;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t extend_checksum(std::uint32_t checksum, std::string_view bytes,
                              [[maybe_unused]] CodePath path) {
#ifdef SINGERLAKE_HAS_ISAL
  if (path == CodePath::fastest) {
    return crc32_ieee(checksum, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }
#endif
  std::uint32_t state = ~checksum;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint32_t next = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      const std::uint32_t carried = i < 4 ? state >> (24 - (8 * i)) : 0;
      next ^= remainders[7 - i][static_cast<std::uint8_t>(bytes[i] ^ carried)];
    }
    state = next;
  }
  for (const char byte : bytes) {
    state = (state << 8U) ^ remainders[0][static_cast<std::uint8_t>(byte ^ (state >> 24U))];
  }
  return ~state;
}

}  // namespace singerlake::bzip2
