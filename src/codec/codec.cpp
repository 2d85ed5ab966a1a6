#include "singerlake/codec/codec.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <utility>

#include <libdeflate.h>
#include <zstd.h>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/codec/bzip2/encoder.hpp"

namespace singerlake {
namespace {

// With valid arguments and room enough, these libraries fail only for lack of memory.
void require_success(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

// A level only sets the block size, and a smaller block takes less memory to read.
int bzip2_level_for(std::string_view plain) {
  return static_cast<int>(std::min<std::size_t>((plain.size() / 80'000) + 1, 9));
}

std::size_t compress_gzip(std::string_view plain, Buffer<char>& out) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(6), libdeflate_free_compressor);
  require_success(compressor != nullptr);
  const std::size_t size = libdeflate_gzip_compress(compressor.get(), plain.data(), plain.size(),
                                                    out.data(), out.size());
  require_success(size > 0);
  return size;
}

std::size_t compress_zstd(std::string_view plain, Buffer<char>& out) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  require_success(context != nullptr);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 6);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), plain.data(), plain.size());
  require_success(ZSTD_isError(size) == 0);
  return size;
}

}  // namespace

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

std::string compress_member(Codec codec, std::string_view plain) {
  if (codec == Codec::none) return std::string(plain);
  if (codec == Codec::bzip2) return bzip2::compress(plain, bzip2_level_for(plain));
  Buffer<char> out(plain.size() + (plain.size() / 4) + kibibyte);
  if (codec == Codec::gzip) return {out.data(), compress_gzip(plain, out)};
  return {out.data(), compress_zstd(plain, out)};
}

std::size_t member_size_for(Codec codec) {
  // One bzip2 block holds 900,000 bytes after run-length coding, which may expand the input a
  // little.
  return codec == Codec::bzip2 ? 880'000 : mebibyte;
}

std::string_view extension_of(Codec codec) {
  constexpr std::array<std::string_view, codec_count> extensions{"", ".bz2", ".gz", ".zst"};
  return extensions[static_cast<std::size_t>(codec)];
}

}  // namespace singerlake
