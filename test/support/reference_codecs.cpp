#include "support/reference_codecs.hpp"

#include <array>

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>

namespace singerlake::testing {

std::string compress(Codec codec, const std::string& plain, int level) {
  std::string input = plain;  // The C libraries want it writable.
  std::string out(plain.size() + (plain.size() / 8) + 1024, '\0');
  auto size = static_cast<unsigned>(out.size());
  if (codec == Codec::bzip2) {
    BZ2_bzBuffToBuffCompress(out.data(), &size, input.data(), static_cast<unsigned>(input.size()),
                             level, 0, 0);
    return out.substr(0, size);
  }
  if (codec == Codec::gzip) {
    z_stream stream{};
    deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    stream.next_in = reinterpret_cast<Bytef*>(input.data());
    stream.avail_in = static_cast<unsigned>(input.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = size;
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return out.substr(0, stream.total_out);
  }
  if (codec == Codec::zstd) {
    ZSTD_CCtx* context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    out.resize(ZSTD_compress2(context, out.data(), out.size(), input.data(), input.size()));
    ZSTD_freeCCtx(context);
    return out;
  }
  return input;
}

Libbz2Result decode_with_libbz2(const std::string& compressed) {
  std::string input = compressed;
  bz_stream stream{};
  stream.next_in = input.data();
  stream.avail_in = static_cast<unsigned>(input.size());
  Libbz2Result result;
  std::array<char, 65536> piece{};
  do {
    BZ2_bzDecompressInit(&stream, 0, 0);
    int status = BZ_OK;
    do {
      stream.next_out = piece.data();
      stream.avail_out = piece.size();
      status = BZ2_bzDecompress(&stream);
      result.plain.append(piece.data(), piece.size() - stream.avail_out);
    } while (status == BZ_OK && (stream.avail_in > 0 || stream.avail_out == 0));
    BZ2_bzDecompressEnd(&stream);
    result.is_sound = status == BZ_STREAM_END;
  } while (result.is_sound && stream.avail_in > 0);
  return result;
}

}  // namespace singerlake::testing
