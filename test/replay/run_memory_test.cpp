#include "singerlake/replay/run/run_memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <catch2/catch.hpp>
#include <fcntl.h>
#include <unistd.h>

#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake::testing {
namespace {

// Makes `block` the image of a run that has one line of `size` bytes.
RunImage fill_with_line(Buffer<char>& block, std::uint32_t size, char byte) {
  const RunImage image{size, 1};
  const Entry entry{.time = {}, .header = nullptr, .line_number = 1, .offset = 0, .size = size};
  std::fill_n(block.data(), size, byte);
  std::memcpy(block.data() + image.entries_offset(), &entry, sizeof entry);
  return image;
}

TEST_CASE("reusing a block does not change what a pipe was given from it", "[replay]") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor read_end(ends[0]);
  const Descriptor write_end(ends[1]);
  RunMemory memory(plan_memory(64 * mebibyte, 1));
  constexpr std::uint32_t size = 4 * kibibyte;

  Buffer<char> block = memory.take_block();
  const void* const address = block.data();
  const RunImage image = fill_with_line(block, size, 'a');
  auto run = memory.keep(std::move(block), image);
  const Lines lines = run->lines(1);
  REQUIRE(lines.is_given != nullptr);
  *lines.is_given = DescriptorSink(write_end.get(), "the pipe").give(lines.text);
  run.reset();

  Buffer<char> reused = memory.take_block();
  REQUIRE(static_cast<const void*>(reused.data()) == address);
  fill_with_line(reused, size, 'b');

  std::string received(size, '\0');
  REQUIRE(read_some(read_end.get(), received, "cannot read the pipe") == size);
  CHECK(std::ranges::count(received, 'a') == size);
}

TEST_CASE("runs that half fill their blocks waste little of the budget", "[replay]") {
  RunMemory memory(plan_memory(128 * mebibyte, 1));
  constexpr std::uint32_t size = mebibyte;
  Runs runs;
  std::size_t kept_blocks = 0;
  while (true) {
    Buffer<char> block = memory.take_block();
    auto run = memory.try_to_keep(block, fill_with_line(block, size, 'a'), false);
    if (!run) break;
    runs.push_back(std::move(run));
    if (block.size() == 0) ++kept_blocks;
  }
  const MemoryPlan& plan = memory.plan();
  CHECK(kept_blocks > 0);
  CHECK(runs.size() * size > (plan.resident_runs - plan.merged_blocks) / 10 * 9);
}

}  // namespace
}  // namespace singerlake::testing
