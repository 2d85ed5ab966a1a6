#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/ingest/compressor_pool.hpp"

namespace singerlake {

// A chunk that is complete, though its members may still be with the workers.
struct SealedChunk {
  std::string stream;
  SecondRange range;
  std::vector<CompressedMember> members;
};

// A chunk that is being filled. Each full member goes off to be compressed at once.
class OpenChunk {
 public:
  // The SCHEMA gets a member of its own, so that a reader of headers unpacks only that.
  // `time` must be that of the first message to come, if any does.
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
