// Reads the framing of a bzip2 stream, and takes each block through the decoding steps. See
// block_decoder.hpp for an overview.
#include <bit>

#include "singerlake/codec/bzip2/block_decoder.hpp"
#include "singerlake/codec/bzip2/checksum.hpp"
#include "singerlake/codec/bzip2/randomised_block.hpp"
#include "singerlake/codec/bzip2/run_expander.hpp"
#include "singerlake/codec/bzip2/speculative_decoder.hpp"
#include "singerlake/codec/decoder.hpp"

namespace singerlake {
namespace bzip2 {
namespace {

class StreamDecoder : public Decoder {
 public:
  StreamDecoder(CodePath path, BlockDecoder& blocks, SpeculativeDecoder& ahead)
      : path_(path), blocks_(blocks), ahead_(ahead) {}

  void start(InputBuffer& input) override {
    bits_ = BitReader(input);
    const std::uint32_t level = (bits_.take(32) & 0xFFU) - '0';
    if (level < 1 || level > 9) throw damaged("its header has no valid block size");
    block_capacity_ = level * (largest_block / 9);
    stream_checksum_ = block_checksum_ = declared_block_checksum_ = 0;
    runs_ = {};
    randomised_.reset();
  }

  std::size_t decode(InputBuffer& input, std::span<char> into) override {
    do {
      if (const std::size_t count = randomised_ ? randomised_->expand(into) : runs_.expand(into)) {
        block_checksum_ = extend_checksum(block_checksum_, {into.data(), count}, path_);
        return count;
      }
      if (block_checksum_ != declared_block_checksum_) throw damaged("a block fails its checksum");
    } while (read_block(input));
    return 0;
  }

 private:
  // Returns false at the end of the stream.
  bool read_block(InputBuffer& input) {
    const std::uint64_t block_start = bits_.position();
    const std::uint64_t magic_front = bits_.take(24);
    const std::uint64_t magic = (magic_front << 24U) | bits_.take(24);
    const std::uint32_t checksum = bits_.take(32);
    if (magic == end_magic) {
      if (checksum != stream_checksum_) throw damaged("a stream fails its checksum");
      bits_.finish();
      return false;
    }
    if (magic != block_magic) throw damaged("a block does not start where it should");
    declared_block_checksum_ = checksum;
    block_checksum_ = 0;
    stream_checksum_ = std::rotl(stream_checksum_, 1) ^ checksum;

    randomised_.reset();
    if (bits_.take(1) == 0) {
      runs_ = RunExpander(read_text(input, block_start), path_);
    } else {
      const std::size_t first_bit = bits_.start_keeping();
      blocks_.read(bits_, block_capacity_);  // Decoding is the only way to find the block's end.
      randomised_ = std::make_unique<RandomisedBlock>(input.available(), first_bit,
                                                      bits_.stop_keeping(), checksum);
    }
    return true;
  }

  std::string_view read_text(InputBuffer& input, std::uint64_t block_start) {
    auto decoded_ahead = ahead_.take(input, block_start, blocks_);
    if (decoded_ahead && decoded_ahead->text.size() <= block_capacity_) {
      bits_.skip_to(decoded_ahead->end_bit);
      return text_from_ahead_ = std::move(decoded_ahead->text);
    }
    blocks_.read(bits_, block_capacity_);
    return blocks_.invert();
  }

  CodePath path_;
  BlockDecoder& blocks_;
  SpeculativeDecoder& ahead_;
  BitReader bits_;
  std::size_t block_capacity_ = 0;
  std::uint32_t stream_checksum_ = 0;
  std::uint32_t block_checksum_ = 0;
  std::uint32_t declared_block_checksum_ = 0;

  std::string text_from_ahead_;
  RunExpander runs_;
  std::unique_ptr<RandomisedBlock> randomised_;
};

}  // namespace
}  // namespace bzip2

std::unique_ptr<Decoder> make_bzip2_decoder(CodePath path, bzip2::BlockDecoder& blocks,
                                            bzip2::SpeculativeDecoder& ahead) {
  return std::make_unique<bzip2::StreamDecoder>(path, blocks, ahead);
}

}  // namespace singerlake
