#include <new>

#define ZLIB_CONST
#include <zlib.h>

#include "singerlake/codec/decoder.hpp"

namespace singerlake {
namespace {

class ZlibDecoder : public Decoder {
 public:
  ZlibDecoder() {
    constexpr int gzip_framing = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_framing) != Z_OK) throw std::bad_alloc();
  }
  ZlibDecoder(const ZlibDecoder&) = delete;
  ZlibDecoder& operator=(const ZlibDecoder&) = delete;
  ~ZlibDecoder() override { inflateEnd(&stream_); }

  void start(InputBuffer& /*input*/) override {
    inflateReset(&stream_);
    ended_ = false;
  }

  std::size_t decode(InputBuffer& input, std::span<char> into) override {
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (!ended_ && stream_.avail_out == into.size()) {
      input.ensure(1);
      const std::string_view bytes = input.available();
      stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream_.avail_in = static_cast<uInt>(bytes.size());
      const int status = inflate(&stream_, Z_NO_FLUSH);
      input.consume(bytes.size() - stream_.avail_in);

      ended_ = status == Z_STREAM_END;
      if (status == Z_BUF_ERROR) throw truncated_data("gzip");
      if (status != Z_OK && !ended_) {
        throw damaged_data("gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
      }
    }
    return into.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Decoder> make_zlib_decoder() {
  return std::make_unique<ZlibDecoder>();
}

}  // namespace singerlake
