// Decodes the later blocks of a bzip2 file on idle threads, while one thread reads it in order.
//
// Blocks can be decoded independently, but the format does not say where they start: a block has no
// length field, and may begin at any bit. Only decoding a block shows where it ends. So we guess.
// Every block starts with the same 48 bits, its "magic", and we scan ahead for those. The bytes
// from one match to the next are copied into a job, which is offered to the spare workers. When the
// reader arrives at a block, it asks take() for the result.
//
// The magic can also occur by chance inside a block, but a wrong guess only wastes time:
// - A result is used only if the reader arrives at exactly the bit where the job starts, so a job
//   that starts at a false match is dropped.
// - A job that is truncated by a false match fails, as does one for a damaged or randomised block.
//   The reader then decodes that block itself, and reports any error in the usual way.
// - The reader verifies the checksum of every block, whichever thread decoded it.
//
// A job is run by the first thread that claims it. The reader waits only for a job that is already
// running, so it cannot get stuck if the workers become busy with other tasks.
//
// The cost is the scan, and the memory for two jobs for each spare worker, plus two. Each job holds
// a compressed block and up to 900,000 decoded bytes.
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

// Only the thread that reads the file may call this class.
class SpeculativeDecoder {
 public:
  struct Block {
    std::string text;  // The result of BlockDecoder::invert().
    std::uint64_t end_bit = 0;
  };

  // Starts on a new file. If `workers` is null or has no spare threads, nothing is decoded ahead.
  void start(SpareWorkers* workers);

  // Returns the block whose magic starts at `first_bit` of the file, or nullopt if the caller must
  // decode it. If a worker is still decoding that block, this uses `own` to decode later blocks
  // while it waits.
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
