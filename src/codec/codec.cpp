#include "singerlake/codec/codec.hpp"

#include <array>
#include <utility>

namespace singerlake {

using namespace std::string_view_literals;

Codec codec_of(std::string_view first_bytes) {
  if (first_bytes.starts_with("BZh")) return Codec::bzip2;
  if (first_bytes.starts_with("\x1f\x8b")) return Codec::gzip;
  if (first_bytes.starts_with("\x28\xb5\x2f\xfd")) return Codec::zstd;
  // pzstd opens its files with a skippable frame.
  const bool is_skippable_frame = first_bytes.size() >= 4 && (first_bytes[0] & 0xF0) == 0x50 &&
                                  first_bytes.substr(1, 3) == "\x2a\x4d\x18";
  return is_skippable_frame ? Codec::zstd : Codec::none;
}

std::optional<std::string_view> foreign_format_of(std::string_view first_bytes) {
  constexpr std::array formats{
      std::pair{"\xfd\x37\x7a\x58\x5a\0"sv, "xz-compressed"sv},
      std::pair{"\x04\x22\x4d\x18"sv, "LZ4-compressed"sv},
      std::pair{"PK\x03\x04"sv, "a zip archive"sv},
      std::pair{"PAR1"sv, "Parquet"sv},
      std::pair{"\xff\xfe"sv, "UTF-16 text"sv},
      std::pair{"\xfe\xff"sv, "UTF-16 text"sv},
  };
  for (const auto& [magic, name] : formats) {
    if (first_bytes.starts_with(magic)) return name;
  }
  if (first_bytes.starts_with("{\0"sv) || first_bytes.starts_with("\0{"sv)) return "UTF-16 text";
  return std::nullopt;
}

}  // namespace singerlake
