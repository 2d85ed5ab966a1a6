#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "singerlake/codec/input_buffer.hpp"

namespace singerlake::bzip2 {

class BlockDecoder;

// Threads that have nothing else to do, each with a BlockDecoder of its own.
class SpareWorkers {
 public:
  virtual ~SpareWorkers() = default;

  virtual std::size_t count() const = 0;
  // The task may run late, or never.
  virtual void post(std::function<void(BlockDecoder&)> task) = 0;
};

// Has the blocks ahead of a file's reader decoded side by side. For that reader's thread.
//
// Only decoding tells where a block ends, so the speculative decoder guesses by the 48 bits that
// start one. They may also occur by chance, but that does no harm: a result is used only if the
// reader arrives at its very first bit, and whatever failed, the reader decodes itself.
class SpeculativeDecoder {
 public:
  struct Block {
    std::string text;  // As BlockDecoder::invert gives it.
    std::uint64_t end_bit = 0;
  };

  // For a new file. With null, or no spare worker, the speculative decoder does nothing.
  void start(SpareWorkers* workers);

  // The block whose magic is at this bit of the file, if it was decoded ahead. While it waits for
  // that, it decodes later ones with `own`, and so never waits for a task that has not begun.
  std::optional<Block> take(InputBuffer& input, std::uint64_t first_bit, BlockDecoder& own);

 private:
  struct Job;

  void look_ahead(InputBuffer& input, std::uint64_t after_bit);
  void drop_front();

  SpareWorkers* workers_ = nullptr;
  bool is_first_block_ = true;
  std::deque<std::shared_ptr<Job>> jobs_;
  std::optional<std::uint64_t> next_bit_;  // Where the next job will start.
};

}  // namespace singerlake::bzip2
