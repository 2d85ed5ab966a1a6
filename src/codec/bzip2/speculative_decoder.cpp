#include "singerlake/codec/bzip2/speculative_decoder.hpp"

#include <array>
#include <atomic>
#include <bit>

#include "singerlake/base/size.hpp"
#include "singerlake/codec/bzip2/block_decoder.hpp"
#include "singerlake/codec/bzip2/randomised_block.hpp"

namespace singerlake::bzip2 {
namespace {

// The magic may start at any of the 8 bits of a byte. For each value of the byte `index` bytes
// later, this table has a mask of the bit shifts at which the magic would give it that value.
constexpr std::array<std::uint8_t, 256> shifts_by_byte(unsigned index) {
  std::array<std::uint8_t, 256> shifts{};
  for (unsigned shift = 0; shift < 8; ++shift) {
    shifts.at((block_magic >> (40 - (8 * index) + shift)) & 0xFFU) |= 1U << shift;
  }
  return shifts;
}

// Returns the bit offset of the first magic in `bytes`. A magic that starts in the last seven bytes
// is not found.
std::optional<std::size_t> find_magic(std::string_view bytes) {
  static constexpr auto second = shifts_by_byte(1);
  static constexpr auto third = shifts_by_byte(2);
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(bytes[at]); };
  for (std::size_t at = 0; at + 8 <= bytes.size(); ++at) {
    for (unsigned shifts = second[byte(at + 1)] & third[byte(at + 2)]; shifts != 0;
         shifts &= shifts - 1) {
      const unsigned shift = std::countr_zero(shifts);
      std::uint64_t window = 0;
      for (std::size_t i = 0; i < 8; ++i) window = (window << 8U) | byte(at + i);
      if ((window << shift) >> 16U == block_magic) return (8 * at) + shift;
    }
  }
  return std::nullopt;
}

// Returns the bit at which the next magic starts, searching from the byte after `after_bit`, or the
// end of the file if that comes first. Returns nullopt if neither is found within 2 MiB, which is
// more than a normal block takes.
std::optional<std::uint64_t> next_boundary(InputBuffer& input, std::uint64_t after_bit) {
  constexpr std::size_t step = 64 * kibibyte;
  const std::size_t start = std::max((after_bit / 8) + 1, input.consumed()) - input.consumed();
  for (std::size_t from = start; from < start + (2 * mebibyte); from += step) {
    const bool has_more = input.ensure(from + step + 7);
    const std::string_view bytes = input.available();
    if (const auto bit = find_magic(bytes.substr(std::min(from, bytes.size()), step + 7))) {
      return (8 * (input.consumed() + from)) + *bit;
    }
    if (!has_more) return 8 * (input.consumed() + bytes.size());
  }
  return std::nullopt;
}

}  // namespace

struct SpeculativeDecoder::Job : ByteSource {
  Job(std::uint64_t bit, std::string_view from_its_byte) : first_bit(bit), bytes(from_its_byte) {}

  bool claim() { return !is_claimed.exchange(true); }

  void run(BlockDecoder& decoder) {
    try {
      InputBuffer input;
      input.start(*this);
      input.ensure(bytes.size());
      BitReader bits(input);
      constexpr unsigned magic_and_checksum = 48 + 32;
      bits.skip_to((first_bit % 8) + magic_and_checksum);
      if (bits.take(1) == 0) {
        decoder.read(bits, largest_block);
        block = {std::string(decoder.invert()), (first_bit / 8 * 8) + bits.position()};
      }
    } catch (const std::exception&) {
      block.reset();
    }
    is_done = true;
    is_done.notify_one();
  }

  std::size_t read(std::span<char> into) override {
    const std::size_t count = bytes.copy(into.data(), into.size(), given);
    given += count;
    return count;
  }

  std::uint64_t first_bit;
  std::string bytes;
  std::size_t given = 0;
  std::optional<Block> block;
  std::atomic<bool> is_claimed = false;
  std::atomic<bool> is_done = false;
};

void SpeculativeDecoder::start(SpareWorkers* workers) {
  while (!jobs_.empty()) drop_front();
  workers_ = workers;
  is_first_block_ = true;
  next_bit_.reset();
}

std::optional<SpeculativeDecoder::Block> SpeculativeDecoder::take(InputBuffer& input,
                                                                  std::uint64_t first_bit,
                                                                  BlockDecoder& own) {
  // Do not look ahead at the first block, because many files are opened only to read their first
  // line.
  if (workers_ == nullptr || std::exchange(is_first_block_, false)) return std::nullopt;
  while (!jobs_.empty() && jobs_.front()->first_bit < first_bit) drop_front();
  std::shared_ptr<Job> wanted;
  if (!jobs_.empty() && jobs_.front()->first_bit == first_bit) {
    if (!jobs_.front()->claim()) wanted = jobs_.front();
    jobs_.pop_front();
  }
  look_ahead(input, first_bit);
  if (!wanted) return std::nullopt;

  // While waiting, take jobs from the back, and leave those that are needed next to the spare
  // workers.
  for (auto later = jobs_.rbegin(); later != jobs_.rend() && !wanted->is_done; ++later) {
    if ((*later)->claim()) (*later)->run(own);
  }
  wanted->is_done.wait(false);
  return std::move(wanted->block);
}

void SpeculativeDecoder::look_ahead(InputBuffer& input, std::uint64_t after_bit) {
  const std::size_t spare = workers_->count();
  if (spare == 0) return;
  if (next_bit_ <= after_bit || next_bit_ < 8 * input.consumed())
    next_bit_ = next_boundary(input, after_bit);
  while (next_bit_ && jobs_.size() < (2 * spare) + 2) {
    const std::uint64_t first_bit = *next_bit_;
    next_bit_ = next_boundary(input, first_bit);
    if (!next_bit_ || *next_bit_ <= first_bit) return;
    const auto& job = jobs_.emplace_back(std::make_shared<Job>(
        first_bit, input.available().substr((first_bit / 8) - input.consumed(),
                                            (*next_bit_ / 8) - (first_bit / 8) + 1)));
    workers_->post([posted = std::weak_ptr(job)](BlockDecoder& decoder) {
      if (const auto alive = posted.lock(); alive && alive->claim()) alive->run(decoder);
    });
  }
}

void SpeculativeDecoder::drop_front() {
  jobs_.front()->claim();
  jobs_.pop_front();
}

}  // namespace singerlake::bzip2
