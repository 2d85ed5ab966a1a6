#include "singerlake/codec/decompressor.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/codec/bzip2/block_decoder.hpp"

namespace singerlake {

Decompressor::Decompressor(CodePath path) : path_(path) {}
Decompressor::~Decompressor() = default;

void Decompressor::start(ByteSource& file, bzip2::SpareWorkers* spare) {
  ahead_.start(spare);
  member_ = nullptr;
  codec_ = Codec::none;
  input_.start(file);
  input_.ensure(longest_magic);
  if (const auto format = foreign_format_of(input_.available())) {
    throw Error(ErrorKind::damaged,
                fmt::format("the file is {}, but only UTF-8 text is read, plain or compressed "
                            "with bzip2, gzip or zstd",
                            *format));
  }
  codec_ = codec_of(input_.available());
  if (codec_ != Codec::none) start_member(codec_);
}

std::size_t Decompressor::read(std::span<char> into) {
  if (codec_ == Codec::none) return input_.read(into);
  while (member_ != nullptr) {
    if (const std::size_t count = member_->decode(input_, into)) return count;
    start_next_member();
  }
  return 0;
}

void Decompressor::check_rest(const std::stop_token& stop) {
  Buffer<char> discarded(64 * kibibyte);
  while (codec_ != Codec::none && read({discarded.data(), discarded.size()}) > 0)
    throw_if_stopped(stop);
}

bzip2::BlockDecoder& Decompressor::block_decoder() {
  if (!blocks_) blocks_ = std::make_unique<bzip2::BlockDecoder>(path_);
  return *blocks_;
}

std::unique_ptr<Decoder> Decompressor::make_decoder(Codec codec) {
  if (codec == Codec::bzip2) return make_bzip2_decoder(path_, block_decoder(), ahead_);
  if (codec == Codec::zstd) return make_zstd_decoder();
#ifdef SINGERLAKE_HAS_ISAL
  if (path_ == CodePath::fastest) return make_isal_decoder();
#endif
  return make_zlib_decoder();
}

void Decompressor::start_member(Codec codec) {
  auto& decoder = decoders_[static_cast<std::size_t>(codec)];
  if (!decoder) decoder = make_decoder(codec);
  decoder->start(input_);
  member_ = decoder.get();
}

void Decompressor::start_next_member() {
  member_ = nullptr;
  // Tapes and block devices pad a file with zeroes, and editors and `echo` add a line ending.
  constexpr std::string_view padding("\0 \t\r\n", 5);
  while (input_.ensure(1) && input_.available().find_first_not_of(padding) != 0) {
    const std::string_view bytes = input_.available();
    input_.consume(std::min(bytes.find_first_not_of(padding), bytes.size()));
  }
  input_.ensure(longest_magic);
  if (input_.available().empty()) return;

  const Codec codec = codec_of(input_.available());
  if (codec == Codec::none) {
    throw damaged_data("compressed", "it is followed by bytes that are not compressed");
  }
  start_member(codec);
}

}  // namespace singerlake
