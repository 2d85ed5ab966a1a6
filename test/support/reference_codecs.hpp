// The codecs' own libraries, at any level, as makers of test data and as oracles.
#pragma once

#include <string>

#include "singerlake/codec/codec.hpp"
#include "singerlake/codec/decompressor.hpp"

namespace singerlake::testing {

std::string compress(Codec codec, const std::string& plain, int level = 1);

struct Libbz2Result {
  std::string plain;  // As far as it got.
  bool is_sound = false;
};

// Decodes every stream of `compressed` with libbz2.
Libbz2Result decode_with_libbz2(const std::string& compressed);

// Runs two tasks in three at once, and the third never.
class EagerWorkers : public bzip2::SpareWorkers {
 public:
  std::size_t count() const override { return 2; }
  void post(std::function<void(bzip2::BlockDecoder&)> task) override {
    if (++posted % 3 != 0) task(lender_.block_decoder());
  }

  std::size_t posted = 0;

 private:
  Decompressor lender_;
};

}  // namespace singerlake::testing
