#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/codec/decoder.hpp"

namespace singerlake::bzip2 {

// Extends the CRC-32 of a block, which starts at 0, by more of its bytes.
std::uint32_t extend_checksum(std::uint32_t checksum, std::string_view bytes, CodePath path);

}  // namespace singerlake::bzip2
