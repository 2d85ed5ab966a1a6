#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/codec/decoder.hpp"

namespace singerlake::bzip2 {

// Returns a block's CRC-32 after `bytes` are added to it. Pass 0 as the `checksum` for the first
// bytes.
std::uint32_t extend_checksum(std::uint32_t checksum, std::string_view bytes, CodePath path);

}  // namespace singerlake::bzip2
