#include "singerlake/codec/decompressor.hpp"

#include <algorithm>

#include "singerlake/codec/bzip2/checksum.hpp"
#include "singerlake/codec/bzip2/randomised_block.hpp"

#include "support/memory_store.hpp"
#include "support/reference_codecs.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

constexpr std::array compressing_codecs{Codec::bzip2, Codec::gzip, Codec::zstd};

// Decodes by the portable path, and by the fastest with help, which must agree. Both decompressors
// are reused, also after errors, as a worker's is.
class BothPaths {
 public:
  std::optional<std::string> decode(const std::string& file, std::size_t read_size = 70'000) {
    auto result = decode_with(fastest_, file, read_size);
    REQUIRE((result == decode_with(portable_, file, read_size)));
    return result;
  }

  std::optional<std::string> decode_fastest(const std::string& file) {
    return decode_with(fastest_, file, 70'000);
  }

  std::string last_error;
  EagerWorkers helpers;

 private:
  std::optional<std::string> decode_with(Decompressor& decompressor, const std::string& file,
                                         std::size_t read_size) {
    StringSource source(file, read_size);
    std::string plain;
    std::string piece(read_size, '\0');
    try {
      decompressor.start(source, &decompressor == &fastest_ ? &helpers : nullptr);
      while (const std::size_t count = decompressor.read(piece)) plain.append(piece, 0, count);
    } catch (const Error& error) {
      REQUIRE(error.kind() == ErrorKind::damaged);
      last_error = error.what();
      return std::nullopt;
    }
    return plain;
  }

  Decompressor fastest_{CodePath::fastest};
  Decompressor portable_{CodePath::portable};
};

std::string noise(Chance& chance, std::size_t size, std::size_t alphabet) {
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>('a' + chance.below(alphabet));
  return text;
}

// Each kind stresses another step: noise the move-to-front, runs both run-length codings, a
// period the cycles of the inverse transform, and skewed bytes the long Huffman codes.
std::string random_text(Chance& chance, std::size_t size) {
  const std::size_t kind = chance.below(5);
  const std::size_t alphabet = chance.pick<std::size_t>({1, 2, 17, 33, 90, 256});
  const std::string period = noise(chance, chance.pick<std::size_t>({2, 3, 512, 1024, 777}), 26);
  std::string text;
  while (text.size() < size) {
    if (kind == 0) text += noise(chance, 100, alphabet);
    if (kind == 1) {
      text.append(chance.pick<std::size_t>({1, 3, 4, 5, 255, 256, 259, 260, 3000}),
                  noise(chance, 1, alphabet)[0]);
    }
    if (kind == 2) text += period;
    if (kind == 3) text += static_cast<char>(std::countr_zero(chance.below(1U << 30U)) * 7);
    if (kind == 4) text += R"({"id":)" + std::to_string(chance.below(100'000)) + ",\"a\":null}\n";
  }
  return text;
}

}  // namespace

TEST_CASE("bzip2 gives back what libbz2 packed, at every level", "[codec]") {
  BothPaths paths;
  for (int seed = 0; seed < scaled(150); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    const std::size_t size = chance.below(chance.pick<std::size_t>({8, 600, 15'000, 130'000}));
    const std::string plain = random_text(chance, size);
    const std::size_t read_size = size < 15'000 ? chance.pick<std::size_t>({1, 7, 4096}) : 70'000;
    REQUIRE((paths.decode(compress(Codec::bzip2, plain, (seed % 9) + 1), read_size) == plain));
  }
}

TEST_CASE("bzip2 decodes the extremes of a block", "[codec]") {
  BothPaths paths;
  Chance chance(1);
  std::string plain;
  SECTION("full blocks of noise") {
    plain = noise(chance, 1'000'000, 256);
  }
  SECTION("one byte, expanding fiftyfold") {
    plain.assign(5'000'000, 'x');
  }
  SECTION("a period that divides the spacing of segments") {
    for (int i = 0; i < 51'200; ++i) plain += "ab";
  }
  SECTION("few segments, each far longer than a lane") {
    const std::string period = noise(chance, 300, 256);
    for (int i = 0; i < 512; ++i) plain += period;
  }
  CHECK((paths.decode(compress(Codec::bzip2, plain, 9)) == plain));
}

TEST_CASE("bzip2 agrees with libbz2 on flipped bits", "[codec]") {
  BothPaths paths;
  for (int seed = 0; seed < scaled(30); ++seed) {
    Chance chance(seed);
    const std::string sound = compress(Codec::bzip2, random_text(chance, 3000));
    for (int flip = 0; flip < 100; ++flip) {
      // The first three bytes decide the codec, so they stay.
      const std::size_t bit = 24 + chance.below((sound.size() * 8) - 24);
      CAPTURE(seed, bit);
      std::string file = sound;
      file[bit / 8] = static_cast<char>(file[bit / 8] ^ (0x80 >> (bit % 8)));
      const Libbz2Result expected = decode_with_libbz2(file);
      REQUIRE((paths.decode(file) ==
               (expected.is_sound ? std::optional(expected.plain) : std::nullopt)));
    }
  }
}

TEST_CASE("bzip2 reads the randomised blocks of old writers", "[codec]") {
  // No library writes these any more. So set the flag on a block, see what libbz2 makes of that,
  // and mend the checksums to match.
  Chance chance(1);
  const std::string original = noise(chance, 40'000, 200);
  std::string file = compress(Codec::bzip2, original);
  file[14] = static_cast<char>(file[14] | 0x80);
  const std::string scrambled = decode_with_libbz2(file).plain;
  REQUIRE((scrambled != original));

  const std::uint32_t checksum = bzip2::extend_checksum(0, scrambled, CodePath::portable);
  const auto with_checksum_at = [&](std::string bytes, std::size_t bit) {
    for (int i = 31; i >= 0; --i, ++bit) {
      const unsigned mask = 0x80U >> (bit % 8);
      bytes[bit / 8] = static_cast<char>((bytes[bit / 8] & ~mask) | ((checksum >> i & 1U) * mask));
    }
    return bytes;
  };
  file = with_checksum_at(file, 80);
  std::string sound;
  for (std::size_t padding = 0; padding < 8; ++padding) {
    const std::string candidate = with_checksum_at(file, (file.size() * 8) - padding - 32);
    if (decode_with_libbz2(candidate).is_sound) sound = candidate;
  }
  REQUIRE_FALSE(sound.empty());
  CHECK((BothPaths().decode(sound + compress(Codec::bzip2, "more"), 100) == scrambled + "more"));
}

TEST_CASE("every member of a file is read, whatever its codec", "[codec]") {
  BothPaths paths;
  for (int seed = 0; seed < scaled(40); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    std::string plain;
    std::string file;
    for (int member = chance.between(1, 12); member > 0; --member) {
      const std::string part = random_text(chance, chance.pick<std::size_t>({0, 1, 300, 9000}));
      plain += part;
      file += compress(compressing_codecs[(chance.one_in(4) ? member : seed) % 3], part);
      if (chance.one_in(5)) file.append(chance.below(600), '\0');
    }
    REQUIRE((paths.decode(file, chance.pick<std::size_t>({1, 5, 70'000})) == plain));
  }
}

TEST_CASE("a file cut anywhere is damaged", "[codec]") {
  BothPaths paths;
  Chance chance(4);
  for (const Codec codec : compressing_codecs) {
    const std::string member = compress(codec, noise(chance, 700, 20));
    for (std::size_t size = 4; size < 2 * member.size(); ++size) {
      CAPTURE(codec, size);
      if (size != member.size()) REQUIRE_FALSE(paths.decode((member + member).substr(0, size)));
    }
    CHECK_HOLDS(paths.last_error, "truncated");
  }
}

TEST_CASE("a flipped bit never gives wrong bytes", "[codec]") {
  BothPaths paths;
  Chance chance(5);
  const std::string plain = noise(chance, 2000, 20);
  for (const Codec codec : {Codec::gzip, Codec::zstd}) {
    const std::string sound = compress(codec, plain);
    for (std::size_t at = 5; at < sound.size(); ++at) {
      std::string file = sound;
      file[at] = static_cast<char>(file[at] ^ (1U << chance.below(8)));
      REQUIRE((paths.decode_fastest(file).value_or(plain) == plain));
    }
  }
}

TEST_CASE("gzip's optional header fields are passed over", "[codec]") {
  std::string file = compress(Codec::gzip, "text");
  file[3] = 4 | 8 | 16;
  file.insert(10, std::string("\3\0abcname\0comment\0", 18));
  CHECK(BothPaths().decode(file, 1) == "text");
}

TEST_CASE("plain files pass, and foreign formats and trailing bytes are named", "[codec]") {
  BothPaths paths;
  CHECK(paths.decode("") == "");
  CHECK(paths.decode("{}\n", 1) == "{}\n");
  CHECK(paths.decode(std::string("\x50\x2a\x4d\x18\1\0\0\0x", 9) + compress(Codec::zstd, "a")) ==
        "a");
  CHECK_FALSE(paths.decode("\xff\xfe{"));
  CHECK_HOLDS(paths.last_error, "UTF-16");
  CHECK_FALSE(paths.decode(compress(Codec::gzip, "a") + "{}\n"));
  CHECK_HOLDS(paths.last_error, "followed by bytes");
}

TEST_CASE("blocks decoded ahead give the same bytes, also where the magic occurs by chance",
          "[codec]") {
  // A block's header has a bit for each byte that the block uses, and these spell the magic.
  std::string alphabet;
  for (unsigned bit = 0; bit < 48; ++bit) {
    if (((bzip2::block_magic >> (47 - bit)) & 1U) != 0) alphabet += static_cast<char>(32 + bit);
  }
  Chance chance(1);
  std::string text;
  while (text.size() < 650'000) {
    const char next = alphabet[chance.below(alphabet.size())];
    if (!text.ends_with(next)) text += next;
  }
  const std::string sound = noise(chance, 350'000, 26);
  const std::string file =
      compress(Codec::bzip2, text) + compress(Codec::gzip, "x") + compress(Codec::bzip2, sound);
  BothPaths paths;
  CHECK((paths.decode(file) == text + "x" + sound));
  CHECK(paths.helpers.posted > 11);  // More than there are blocks.

  for (int round = 0; round < 2; ++round) {
    std::string damaged = file;
    damaged[file.size() - 1 - chance.below(150'000)] ^= 4;
    CHECK_FALSE(paths.decode(damaged));
    CHECK_FALSE(paths.decode(file.substr(0, file.size() - 1 - chance.below(150'000))));
  }
}

}  // namespace singerlake::testing
