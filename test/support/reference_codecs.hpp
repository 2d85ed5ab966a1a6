// The codecs' own libraries, at any level, as makers of test data and as oracles.
#pragma once

#include <string>

#include "singerlake/codec/codec.hpp"

namespace singerlake::testing {

std::string compress(Codec codec, const std::string& plain, int level = 1);

struct Libbz2Result {
  std::string plain;  // As far as it got.
  bool is_sound = false;
};

// Decodes every stream of `compressed` with libbz2.
Libbz2Result decode_with_libbz2(const std::string& compressed);

}  // namespace singerlake::testing
