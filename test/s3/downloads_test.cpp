#include "singerlake/s3/downloads.hpp"

#include <atomic>
#include <thread>

#include "support/testing.hpp"

namespace singerlake::testing {

namespace {

S3Object object_of_size(std::size_t size) {
  return {std::to_string(size), {size}};
}

// Each kibibyte of an object is filled with its own number.
std::string bytes_at(std::uint64_t offset, std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const std::uint64_t at = offset + bytes.size();
    bytes.append(std::min(kibibyte - (at % kibibyte), size - bytes.size()),
                 static_cast<char>(at / kibibyte % 251));
  }
  return bytes;
}

}  // namespace

TEST_CASE("downloads give an object's bytes, whatever was expected", "[s3]") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Chance chance(seed);
    Downloads downloads([](const S3Object&, std::uint64_t offset,
                           std::size_t size) { return ObjectPart{bytes_at(offset, size)}; },
                        chance.between(1, 8),
                        chance.pick<std::size_t>({0, mebibyte, 64 * mebibyte}));
    std::vector<std::size_t> sizes;
    for (int i = 0; i < 20; ++i) {
      sizes.push_back(chance.below(chance.pick<std::size_t>({1, 50'000, 3 * mebibyte})));
      if (chance.one_in(4)) continue;
      downloads.prefetch(object_of_size(sizes.back()),
                         chance.pick({Reading::header, Reading::whole}));
    }
    std::atomic<int> right = 0;
    WorkerPool(3).for_each_index(sizes.size(), [&](std::size_t index, std::size_t /*worker*/) {
      right += static_cast<int>(all_of(*downloads.open(object_of_size(sizes[index]))) ==
                                bytes_at(0, sizes[index]));
    });
    CHECK(right == 20);
  }
}

TEST_CASE("downloads run ahead as far as the budget, and take little for a header", "[s3]") {
  const auto reading = GENERATE(Reading::header, Reading::whole);
  const std::size_t expected = reading == Reading::header ? kibibyte * 16 * 10 : 5 * mebibyte;
  std::atomic<std::size_t> fetched = 0;
  {
    Downloads downloads(
        [&](const S3Object&, std::uint64_t, std::size_t size) {
          fetched += size;
          fetched.notify_all();
          return ObjectPart();
        },
        4, 5 * mebibyte);
    for (int i = 0; i < 10; ++i) downloads.prefetch(object_of_size((2 * mebibyte)), reading);
    for (std::size_t seen = 0; seen < expected; seen = fetched) fetched.wait(seen);
  }
  CHECK(fetched == expected);
}

}  // namespace singerlake::testing
