#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "singerlake/base/code_path.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/codec/bzip2/speculative_decoder.hpp"
#include "singerlake/codec/input_buffer.hpp"

namespace singerlake {

// Decodes one member of a compressed file: a bzip2 stream, a gzip member or a zstd frame.
// A decoder is reused from member to member, also after an error.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Begins the member at the front of `input`.
  virtual void start(InputBuffer& input) = 0;

  // Decodes into the front of `into`, and returns the number of bytes. A result of 0 means that the
  // member has ended, has passed its checksum, and has been consumed from `input`; the next call
  // must then be start(). Until then, the bytes returned are unverified.
  virtual std::size_t decode(InputBuffer& input, std::span<char> into) = 0;
};

// `blocks` and `ahead` must outlive the decoder.
std::unique_ptr<Decoder> make_bzip2_decoder(CodePath path, bzip2::BlockDecoder& blocks,
                                            bzip2::SpeculativeDecoder& ahead);
std::unique_ptr<Decoder> make_zlib_decoder();
std::unique_ptr<Decoder> make_isal_decoder();  // Only where SINGERLAKE_HAS_ISAL is defined.
std::unique_ptr<Decoder> make_zstd_decoder();

inline Error damaged_data(std::string_view codec, std::string_view cause) {
  return {ErrorKind::damaged,
          std::string("the ").append(codec).append(" data is damaged: ").append(cause)};
}

inline Error truncated_data(std::string_view codec) {
  return damaged_data(codec, "it ends too early, so the file is truncated");
}

}  // namespace singerlake
