#pragma once

#include <array>
#include <memory>
#include <stop_token>

#include "singerlake/base/bytes.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/codec/decoder.hpp"
#include "singerlake/codec/input_buffer.hpp"

namespace singerlake {

// Reads the uncompressed bytes of a file, and detects the codec from the file's first bytes. It
// reads every member, and reuses its memory from file to file. Only one thread may use it.
//
// Bytes are returned before their checksum has been verified. Trust them only after read() has
// returned 0.
class Decompressor : public ByteSource {
 public:
  explicit Decompressor(CodePath path = CodePath::fastest);
  ~Decompressor() override;

  // Starts on a new file. If `spare` is given, those workers decode the file's bzip2 blocks in
  // parallel. `file` and `spare` must outlive the reading. This function and read() throw
  // ErrorKind::damaged if the file is damaged.
  void start(ByteSource& file, bzip2::SpareWorkers* spare = nullptr);
  std::size_t read(std::span<char> into) override;
  // Returns the codec of the file's first member.
  Codec codec() const { return codec_; }

  // Reads and discards the rest of a compressed file, and throws if it is damaged.
  void check_rest(const std::stop_token& stop);

  // While this decompressor is between files, its block decoder may be used to decode blocks for
  // the reader of another file.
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
  Codec codec_ = Codec::none;
};

}  // namespace singerlake
