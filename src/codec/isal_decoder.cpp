#include <isa-l/igzip_lib.h>

#include "singerlake/codec/decoder.hpp"

namespace singerlake {
namespace {

std::uint8_t take_byte(InputBuffer& input) {
  if (!input.ensure(1)) throw truncated_data("gzip");
  const auto byte = static_cast<std::uint8_t>(input.available().front());
  input.consume(1);
  return byte;
}

void skip_bytes(InputBuffer& input, std::size_t count) {
  while (count-- > 0) take_byte(input);
}

void skip_text(InputBuffer& input) {
  while (take_byte(input) != 0) {
  }
}

// RFC 1952, section 2.3. Done here so that a header may straddle two reads of the file.
void skip_header(InputBuffer& input) {
  constexpr unsigned has_checksum = 2;
  constexpr unsigned has_extra = 4;
  constexpr unsigned has_name = 8;
  constexpr unsigned has_comment = 16;
  constexpr unsigned reserved = 0xE0;

  skip_bytes(input, 2);
  const bool is_deflate = take_byte(input) == 8;
  const unsigned flags = take_byte(input);
  if (!is_deflate || (flags & reserved) != 0) throw damaged_data("gzip", "its header is invalid");
  skip_bytes(input, 6);
  if ((flags & has_extra) != 0) {
    const std::size_t low = take_byte(input);
    skip_bytes(input, low + (std::size_t{take_byte(input)} << 8U));
  }
  if ((flags & has_name) != 0) skip_text(input);
  if ((flags & has_comment) != 0) skip_text(input);
  if ((flags & has_checksum) != 0) skip_bytes(input, 2);
}

class IsalDecoder : public Decoder {
 public:
  void start(InputBuffer& input) override {
    skip_header(input);
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

  std::size_t decode(InputBuffer& input, std::span<char> into) override {
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = static_cast<std::uint32_t>(into.size());
    while (!ended() && state_.avail_out == into.size()) {
      input.ensure(1);
      const std::string_view bytes = input.available();
      state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
      state_.avail_in = static_cast<std::uint32_t>(bytes.size());
      const int status = isal_inflate(&state_);
      input.consume(bytes.size() - state_.avail_in);

      if (status == ISAL_INCORRECT_CHECKSUM) throw damaged_data("gzip", "it fails its checksum");
      if (status != ISAL_DECOMP_OK) throw damaged_data("gzip", "it holds an invalid code");
      if (bytes.empty() && !ended() && state_.avail_out == into.size()) {
        throw truncated_data("gzip");
      }
    }
    return into.size() - state_.avail_out;
  }

 private:
  bool ended() const { return state_.block_state == ISAL_BLOCK_FINISH; }

  inflate_state state_{};
};

}  // namespace

std::unique_ptr<Decoder> make_isal_decoder() {
  return std::make_unique<IsalDecoder>();
}

}  // namespace singerlake
