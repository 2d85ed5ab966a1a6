#include <isa-l/igzip_lib.h>

#include "singerlake/codec/decoder.hpp"

namespace singerlake {
namespace {

class IsalDecoder : public Decoder {
 public:
  void start(InputBuffer& input) override {
    isal_inflate_init(&state_);
    isal_gzip_header header{};  // With no buffers, the name and the comment are skipped.
    for (int status = ISAL_END_INPUT; status != ISAL_DECOMP_OK;) {
      if (status != ISAL_END_INPUT) throw damaged_data("gzip", "its header is invalid");
      if (!input.ensure(1)) throw truncated_data("gzip");
      status = feed(input, [&] { return isal_read_gzip_header(&state_, &header); });
    }
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

  std::size_t decode(InputBuffer& input, std::span<char> into) override {
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = static_cast<std::uint32_t>(into.size());
    while (!ended() && state_.avail_out == into.size()) {
      const bool is_at_end = !input.ensure(1);
      const int status = feed(input, [&] { return isal_inflate(&state_); });
      if (status == ISAL_INCORRECT_CHECKSUM) throw damaged_data("gzip", "it fails its checksum");
      if (status != ISAL_DECOMP_OK) throw damaged_data("gzip", "it holds an invalid code");
      if (is_at_end && !ended() && state_.avail_out == into.size()) {
        throw truncated_data("gzip");
      }
    }
    return into.size() - state_.avail_out;
  }

 private:
  // Calls `step` on the bytes that are available, and consumes those that it took.
  int feed(InputBuffer& input, const auto& step) {
    const std::string_view bytes = input.available();
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    state_.avail_in = static_cast<std::uint32_t>(bytes.size());
    const int status = step();
    input.consume(bytes.size() - state_.avail_in);
    return status;
  }
  bool ended() const { return state_.block_state == ISAL_BLOCK_FINISH; }

  inflate_state state_{};
};

}  // namespace

std::unique_ptr<Decoder> make_isal_decoder() {
  return std::make_unique<IsalDecoder>();
}

}  // namespace singerlake
