#include "singerlake/s3/content_encoding.hpp"

#include <array>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/codec/decompressor.hpp"

namespace singerlake {
namespace {

class ViewSource : public ByteSource {
 public:
  explicit ViewSource(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

class UnpackedSource : public ByteSource {
 public:
  explicit UnpackedSource(std::unique_ptr<ByteSource> stored) : stored_(std::move(stored)) {
    plain_.start(*stored_);
  }

  std::size_t read(std::span<char> into) override { return plain_.read(into); }

 private:
  std::unique_ptr<ByteSource> stored_;
  Decompressor plain_;
};

bool holds_compressed_data(std::string_view start_of_gzip) {
  UnpackedSource inner(std::make_unique<ViewSource>(start_of_gzip));
  std::array<char, longest_magic> magic{};
  std::size_t size = 0;
  while (size < magic.size()) {
    const std::size_t count = inner.read(std::span(magic).subspan(size));
    if (count == 0) break;
    size += count;
  }
  return codec_of({magic.data(), size}) != Codec::none;
}

}  // namespace

bool names_gzip(std::string_view content_encoding) {
  return to_lower(content_encoding).find("gzip") != std::string::npos;
}

bool needs_unpacking(std::string_view key, std::string_view first_bytes) {
  if (codec_of(first_bytes) != Codec::gzip) return false;
  const std::string name = to_lower(key.substr(key.rfind('/') + 1));
  try {
    return holds_compressed_data(first_bytes) ||
           (name.find(".singer") == std::string::npos && !name.ends_with(".gz"));
  } catch (const Error&) {
    return false;  // The reader will meet the same damage, and report it with its place.
  }
}

std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> stored) {
  return std::make_unique<UnpackedSource>(std::move(stored));
}

}  // namespace singerlake
