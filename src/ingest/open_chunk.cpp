#include "singerlake/ingest/open_chunk.hpp"

#include <algorithm>

#include "singerlake/base/assert.hpp"

namespace singerlake {

OpenChunk::OpenChunk(CompressorPool& compressors, std::size_t member_size,
                     std::string_view schema_line, Instant time)
    : compressors_(compressors), member_size_(member_size), range_{time.seconds, time.seconds} {
  ASSERT(member_size > 0 && !schema_line.empty());
  append(schema_line);
  append("\n");
  end_member();
}

void OpenChunk::add(std::string_view line, Instant time, bool is_record) {
  append(line);
  append("\n");
  range_ = {std::min(range_.first, time.seconds), std::max(range_.last, time.seconds)};
  if (is_record) ++records_;
}

SealedChunk OpenChunk::seal(const std::string& stream) && {
  end_member();
  return {stream, range_, std::move(members_)};
}

void OpenChunk::append(std::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    if (!member_) member_ = std::make_unique<SpillBuffer>(compressors_.space());
    const std::string_view fitting = bytes.substr(0, member_size_ - member_->size());
    member_->write(fitting);
    bytes.remove_prefix(fitting.size());
    if (member_->size() == member_size_) end_member();
  }
}

void OpenChunk::end_member() {
  if (member_) members_.push_back(compressors_.compress(std::move(member_)));
}

}  // namespace singerlake
