#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/ingest/compressor_pool.hpp"

namespace singerlake {

// A chunk that takes no more lines. The workers may still be compressing its members.
struct SealedChunk {
  std::string stream;
  SecondRange range;
  std::vector<CompressedMember> members;
};

// A chunk that is being filled. Each member is sent off to be compressed as soon as it is full.
class OpenChunk {
 public:
  // The SCHEMA gets a member of its own, so that a reader that wants only the schema decompresses
  // nothing else. `time` must be the time of the first message that will be added, if there is one.
  // `member_size` must be above 0.
  OpenChunk(CompressorPool& compressors, std::size_t member_size, std::string_view schema_line,
            Instant time);

  void add(std::string_view line, Instant time, bool is_record);

  std::uint64_t size() const { return size_; }
  std::uint64_t records() const { return records_; }

  SealedChunk seal(const std::string& stream) &&;

 private:
  void append(std::string_view bytes);
  void end_member();

  CompressorPool& compressors_;
  std::size_t member_size_;
  std::unique_ptr<SpillBuffer> member_;
  std::vector<CompressedMember> members_;
  SecondRange range_;
  std::uint64_t size_ = 0;
  std::uint64_t records_ = 0;
};

}  // namespace singerlake
