#pragma once

#include <array>
#include <memory>
#include <stop_token>

#include "singerlake/base/bytes.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/codec/decoder.hpp"
#include "singerlake/codec/input_buffer.hpp"

namespace singerlake {

// The plain bytes of a file, whatever its first bytes say that it was compressed with. It reads
// every member, and keeps its memory from file to file. For one thread.
//
// Bytes are handed out before their checksum is known: trust them once read() has returned 0.
class Decompressor : public ByteSource {
 public:
  explicit Decompressor(CodePath path = CodePath::fastest);
  ~Decompressor() override;

  // `file` must outlive the reading. Damage is thrown as ErrorKind::damaged, here and in read().
  // So must any `spare` workers, which then decode its bzip2 blocks side by side.
  void start(ByteSource& file, bzip2::SpareWorkers* spare = nullptr);
  std::size_t read(std::span<char> into) override;

  // Reads on to the end of a compressed file, only to throw if it is damaged.
  void check_rest(const std::stop_token& stop);

  // Between files, it may be lent to the reader of another.
  bzip2::BlockDecoder& block_decoder();

 private:
  std::unique_ptr<Decoder> make_decoder(Codec codec);
  void start_member(Codec codec);
  void start_next_member();

  CodePath path_;
  InputBuffer input_;
  std::unique_ptr<bzip2::BlockDecoder> blocks_;
  bzip2::SpeculativeDecoder ahead_;
  std::array<std::unique_ptr<Decoder>, codec_count> decoders_;  // Each made when first needed.
  Decoder* member_ = nullptr;
  bool compressed_ = false;
};

}  // namespace singerlake
