// libbz2 must read back whatever our encoder writes.
#include "singerlake/codec/bzip2/encoder.hpp"

#include "fuzz/fuzzing.hpp"
#include "support/reference_codecs.hpp"

namespace singerlake::testing {

// The first byte says how to stretch the rest, so that a short input can reach the edge of a block.
void try_input(const std::string& input) {
  if (input.size() < 2) return;
  const auto shape = static_cast<unsigned char>(input.front());
  const std::string text = input.substr(1);
  std::string plain;
  if (shape >= 248) {
    while (plain.size() < 100'000) plain += shape % 2 == 0 ? text : "ab";
    plain.resize(99'981 - (shape % 8));
  } else if (shape >= 224) {
    for (const char c : text.substr(0, 300))
      plain.append(static_cast<unsigned char>(c) + (shape % 8), c);
  } else {
    for (int copy = shape % 4; copy > 0; --copy) plain += text;
  }
  plain += text;
  const Libbz2Result result = decode_with_libbz2(bzip2::compress(plain, 1));
  require(result.is_sound && result.plain == plain);
}

}  // namespace singerlake::testing
