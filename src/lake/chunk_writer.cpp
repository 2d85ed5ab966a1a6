#include "singerlake/lake/chunk_writer.hpp"

#include <algorithm>

#include "singerlake/lake/chunk.hpp"

namespace singerlake {

ChunkWriter::ChunkWriter(WritableStore& store, const std::string& tap_id, Codec codec)
    : store_(store), tap_folder_("raw/" + path_part_for(tap_id) + '/'), codec_(codec) {}

void ChunkWriter::write(const std::string& stream, SecondRange range,
                        const std::function<void(ByteSink&)>& content) {
  const auto draft = store_.draft_in(folder_of(stream));
  content(*draft);
  const std::string plain_name = chunk_name_for(stream, range, 0, Codec::none);
  const std::string stem = plain_name.substr(0, plain_name.rfind('.'));
  // Other writers take numbers too, so the listing only tells which number to try first.
  for (std::uint64_t& next = sequences_of(stream)[range];;) {
    const std::uint64_t sequence = store_.sequence_to_try(folder_of(stream), stem, next);
    next = sequence + 1;
    if (!is_taken_by_other_codec(stream, range, sequence) &&
        draft->publish_as(chunk_name_for(stream, range, sequence, codec_))) {
      return;
    }
  }
}

std::string ChunkWriter::folder_of(const std::string& stream) const {
  return tap_folder_ + path_part_for(stream) + '/';
}

// Numbering starts above the highest number in use. A lower one may be free because its chunk has
// expired, but a new chunk with that number would sort before older ones.
ChunkWriter::NextSequences& ChunkWriter::sequences_of(const std::string& stream) {
  if (const auto known = sequences_.find(stream); known != sequences_.end()) return known->second;
  NextSequences found;
  for (const std::string& file_name : store_.names_in(folder_of(stream))) {
    const ChunkName name = parse_chunk_name(file_name);
    if (!name.range || role_of(file_name) != FileRole::chunk) continue;
    found[*name.range] = std::max(found[*name.range], name.sequence + 1);
  }
  return sequences_.emplace(stream, std::move(found)).first->second;
}

bool ChunkWriter::is_taken_by_other_codec(const std::string& stream, SecondRange range,
                                          std::uint64_t sequence) {
  std::vector<std::string> names;
  for (const Codec other : {Codec::none, Codec::bzip2, Codec::gzip, Codec::zstd}) {
    if (other != codec_) names.push_back(chunk_name_for(stream, range, sequence, other));
  }
  return store_.contains_any(folder_of(stream), names);
}

}  // namespace singerlake
