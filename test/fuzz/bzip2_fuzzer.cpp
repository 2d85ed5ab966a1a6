// Our decoder, on both of its paths, must agree with libbz2.
#include <optional>

#include "singerlake/codec/decompressor.hpp"

#include "fuzz/fuzzing.hpp"
#include "support/memory_store.hpp"
#include "support/reference_codecs.hpp"

namespace singerlake::testing {
namespace {

// Even of a damaged file this gives what came out, so a difference need not pass a checksum first.
Libbz2Result decode(Decompressor& decompressor, const std::string& file) {
  StringSource source(file);
  Libbz2Result result;
  std::string piece(4096, '\0');
  try {
    static EagerWorkers helpers;
    decompressor.start(source, &helpers);
    while (const std::size_t count = decompressor.read(piece)) result.plain.append(piece, 0, count);
    result.is_sound = true;
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::damaged);
  }
  return result;
}

}  // namespace

void try_input(const std::string& input) {
  static Decompressor fastest(CodePath::fastest);
  static Decompressor portable(CodePath::portable);
  // An input that is no bzip2 file is taken as text, so that sound blocks get explored too.
  const std::string file = input.starts_with("BZh") ? input : compress(Codec::bzip2, input);
  const Libbz2Result expected = decode_with_libbz2(file);
  for (Decompressor* decompressor : {&fastest, &portable}) {
    const Libbz2Result ours = decode(*decompressor, file);
    if (expected.is_sound) require(ours.is_sound && ours.plain == expected.plain);
    // We also take padding and other codecs after a stream, which libbz2 calls damage.
    if (ours.is_sound) require(ours.plain.starts_with(expected.plain));
    if (file.size() >= 14 && !expected.is_sound && expected.plain.empty() && file[4] == '\x31') {
      require(!ours.is_sound);
    }
  }
}

}  // namespace singerlake::testing
