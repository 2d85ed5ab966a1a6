#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "singerlake/replay/run/run_memory.hpp"
#include "singerlake/replay/run/spill.hpp"

namespace singerlake {

// What to do with a chunk's runs once memory is short.
enum class WhenFull : std::uint8_t {
  spill,
  discard,  // Drop the runs. The chunk is not due yet, and is decoded again when it is.
};

// Collects the lines of one chunk, in any order, into sorted runs.
class RunBuilder {
 public:
  RunBuilder(RunMemory& memory, Spill& spill, WhenFull when_full)
      : memory_(memory), spill_(spill), when_full_(when_full) {}
  RunBuilder(const RunBuilder&) = delete;
  RunBuilder& operator=(const RunBuilder&) = delete;
  ~RunBuilder() { memory_.give_back(std::move(block_)); }

  // `line` must not end in a newline.
  void add(Instant time, const MessageHeader& header, std::uint64_t line_number,
           std::string_view line);

  void clear();
  // Like clear(), but also ignores every line that is added later.
  void discard();

  // Returns nullopt if the runs were discarded.
  std::optional<Runs> finish();

 private:
  void make_room(std::size_t line_size);
  void seal();
  void sort();

  RunMemory& memory_;
  Spill& spill_;
  WhenFull when_full_;

  Buffer<char> block_;
  std::size_t lines_size_ = 0;
  std::vector<Entry> entries_;
  bool is_in_order_ = true;
  Runs runs_;
  bool discarded_ = false;
};

}  // namespace singerlake
