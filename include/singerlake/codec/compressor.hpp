#pragma once

#include <string>
#include <string_view>

#include "singerlake/codec/codec.hpp"

namespace singerlake {

// One whole member, with a checksum. Members joined end to end make a file that every standard
// tool reads, so the pieces of a file can be compressed side by side.
std::string compress_member(Codec codec, std::string_view plain);

// How much to put in a member so that splitting costs almost nothing in size.
std::size_t member_size_for(Codec codec);

// ".bz2", or nothing.
std::string_view extension_of(Codec codec);

}  // namespace singerlake
