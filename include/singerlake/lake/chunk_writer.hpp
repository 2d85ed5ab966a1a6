#pragma once

#include <functional>
#include <map>
#include <string>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Chooses the folders and names of one tap's chunks, and publishes them. Only one thread may use
// it.
class ChunkWriter {
 public:
  // `store` must outlive the writer.
  ChunkWriter(WritableStore& store, const std::string& tap_id, Codec codec);

  void check_writable() { store_.check_writable(tap_folder_); }

  bool has_chunk_of(const std::string& stream) { return !sequences_of(stream).empty(); }

  // When this returns, the chunk is durable, and sorts after every earlier chunk of the same range.
  void write(const std::string& stream, SecondRange range,
             const std::function<void(ByteSink&)>& content);

 private:
  using NextSequences = std::map<SecondRange, std::uint64_t>;

  std::string folder_of(const std::string& stream) const;
  NextSequences& sequences_of(const std::string& stream);
  bool is_taken_by_other_codec(const std::string& stream, SecondRange range,
                               std::uint64_t sequence);

  WritableStore& store_;
  std::string tap_folder_;
  Codec codec_;
  std::map<std::string, NextSequences> sequences_;
};

}  // namespace singerlake
