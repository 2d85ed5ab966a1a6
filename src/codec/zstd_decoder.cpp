#include <new>

#include <zstd.h>

#include "singerlake/codec/decoder.hpp"

namespace singerlake {
namespace {

class ZstdDecoder : public Decoder {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
    // By default, files made with `zstd --long=31` would be refused.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  void start(InputBuffer& /*input*/) override {
    ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
    ended_ = false;
  }

  std::size_t decode(InputBuffer& input, std::span<char> into) override {
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    while (!ended_ && out.pos == 0) {
      input.ensure(1);
      ZSTD_inBuffer in{input.available().data(), input.available().size(), 0};
      const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(status) != 0) throw damaged_data("zstd", ZSTD_getErrorName(status));
      input.consume(in.pos);

      ended_ = status == 0;
      if (!ended_ && in.size == 0 && out.pos == 0) throw truncated_data("zstd");
    }
    return out.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Decoder> make_zstd_decoder() {
  return std::make_unique<ZstdDecoder>();
}

}  // namespace singerlake
