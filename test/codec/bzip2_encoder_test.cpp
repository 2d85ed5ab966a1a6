#include <algorithm>

#include "singerlake/codec/bzip2/encoder.hpp"
#include "singerlake/codec/bzip2/forward_bwt.hpp"

#include "support/memory_store.hpp"
#include "support/reference_codecs.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// Returns the size of the stream, once libbz2 and our decoder have both read it back.
std::size_t checked_size(const std::string& plain, int level = 1) {
  const std::string stream = bzip2::compress(plain, level);
  const Libbz2Result result = decode_with_libbz2(stream);
  REQUIRE(result.is_sound);
  REQUIRE((result.plain == plain));

  StringSource source(stream);
  Decompressor decompressor;
  decompressor.start(source);
  std::string ours;
  std::string piece(70'000, '\0');
  while (const std::size_t count = decompressor.read(piece)) ours.append(piece, 0, count);
  REQUIRE((ours == plain));
  return stream.size();
}

std::string random_bytes(Chance& chance, std::size_t size, std::size_t alphabet) {
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>(255 - chance.below(alphabet));
  return text;
}

std::string repeated_to(std::size_t size, const std::string& period) {
  std::string text;
  while (text.size() < size) text += period;
  return text.substr(0, size);
}

}  // namespace

TEST_CASE("the transform of every short text is that of its sorted rotations", "[codec]") {
  bzip2::ForwardBwt bwt(8);
  for (unsigned letters = 2; letters < 1U << 9U; ++letters) {
    std::string text;
    for (unsigned rest = letters; rest > 1; rest /= 2) text += rest % 2 == 0 ? 'a' : '\xFF';
    std::vector<std::string> rotations;
    rotations.reserve(text.size());
    for (std::size_t i = 0; i < text.size(); ++i)
      rotations.push_back(text.substr(i) + text.substr(0, i));
    std::ranges::sort(rotations);
    std::string expected;
    for (const std::string& rotation : rotations) expected += rotation.back();

    std::ranges::copy(text, bwt.block().begin());
    const auto [column, origin] = bwt.transform(text.size());
    REQUIRE(std::string(column.begin(), column.end()) == expected);
    REQUIRE(rotations.at(origin) == text);
  }
}

TEST_CASE("libbz2 reads back periodic data, long runs and noise", "[codec]") {
  checked_size("");
  for (std::size_t length = 1; length < 520;
       length += length % 255 < 6 || length % 255 > 250 ? 1 : 35)
    checked_size(std::string(length, static_cast<char>(length - 4)));
  Chance chance(1);
  for (int round = 0; round < 60; ++round) {
    std::string text;
    for (std::size_t part = chance.below(4); part < 4; ++part) {
      const std::string period = random_bytes(chance, 1 + chance.below(round % 2 == 0 ? 6 : 900),
                                              1 + chance.below(round % 3 == 0 ? 256 : 3));
      text += repeated_to((period.size() * (1 + chance.below(30))) + chance.below(2), period);
    }
    checked_size(text);
  }
  checked_size(std::string(6'000'000, 'a'));
  checked_size(repeated_to(250'000, "ab"));
  checked_size(repeated_to(250'000, "aaaab"));
}

TEST_CASE("a run may lie anywhere across the edge of a block", "[codec]") {
  Chance chance(2);
  const std::string filler = repeated_to(100'000, "ab" + std::to_string(chance.below(9)));
  for (std::size_t start = 99'981 - 7; start <= 99'981 + 1; ++start) {
    for (const std::size_t length : {0, 3, 4, 5, 300})
      checked_size(filler.substr(0, start) + std::string(length, 'x'));
  }
}

TEST_CASE("a full block, and counts that would need too long a code, are read back", "[codec]") {
  Chance chance(3);
  checked_size(random_bytes(chance, 900'100, 256), 9);
  // Each further byte is half as likely, which gives the deepest tree.
  std::string skewed(890'000, 'a');
  for (char& c : skewed) c = static_cast<char>(c + std::countr_one(chance.below(1U << 30U)));
  checked_size(skewed, 9);
}

TEST_CASE("records take at most 2% more room than with libbz2", "[codec]") {
  Chance chance(4);
  for (const std::size_t size : {2'000, 30'000, 400'000}) {
    std::string text;
    while (text.size() < size) {
      text += R"({"type":"RECORD","stream":"orders","record":{"id":)" +
              std::to_string(text.size()) + R"(,"total":)" + std::to_string(chance.below(100'000)) +
              "}}\n";
    }
    CHECK(checked_size(text, 9) * 100 <= compress(Codec::bzip2, text, 9).size() * 102);
  }
}

}  // namespace singerlake::testing
