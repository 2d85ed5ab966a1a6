#pragma once

#include <map>
#include <string>
#include <vector>

#include "singerlake/replay/plan/survey.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// The sums of the originals in rewritten chunks that the listing keeps whole. A pass needs them
// several times, and they are most of the work of a run that has nothing to send.
class OriginalSums {
 public:
  // The listing must outlive this.
  explicit OriginalSums(const Listing& listing) : listing_(listing) {}

  // `chunks` are the listing indexes of whole rewrites.
  std::shared_ptr<const DigestSums> of(std::vector<std::size_t> chunks, const Window& window);

 private:
  using Key = std::tuple<std::vector<std::size_t>, std::optional<Instant>, std::optional<Instant>>;

  const Listing& listing_;
  std::map<Key, std::shared_ptr<const DigestSums>> known_;
};

// Decides which chunks count towards a stream's digests. The answer must be the same in every run,
// whether or not the run opened the chunks. It includes the ranged chunks in the stream's folders,
// and any other chunk in which the survey found the stream.
class DigestIndex {
 public:
  // The index covers what the survey has examined so far. The arguments must outlive the index.
  DigestIndex(const Listing& listing, const ChunkLoader& loader, Survey& survey,
              OriginalSums& originals);

  // Returns the listing indexes of the stream's chunks that overlap `window`. `filed_as` may name a
  // second folder of the stream.
  std::vector<std::size_t> chunks_of(const std::string& stream, const std::string& filed_as,
                                     const Window& window) const;
  // `chunks` must be the result of chunks_of() for `window`.
  ChunkDigests digests_of(const std::string& stream, const std::vector<std::size_t>& chunks,
                          const Window& window) const;
  // Returns a number that changes whenever one of the chunks comes, goes or is modified.
  std::uint64_t checksum_of(const std::vector<std::size_t>& chunks) const;

  // Returns the name of a folder that holds only this stream but is not named after it, or an empty
  // string. The bookmark stores it, so that a later run can skip that folder's old chunks without
  // reading their headers.
  std::string other_folder_of(const std::string& stream) const;

 private:
  using ChunksByName = std::map<std::string, std::vector<std::size_t>, std::less<>>;

  void add_surveyed(std::size_t index, const SurveyedChunk& surveyed);

  const Listing& listing_;
  Survey& survey_;
  OriginalSums& originals_;
  ChunksByName by_folder_;
  ChunksByName by_content_;
  // The value is null unless the folder's surveyed chunks all belong to one stream.
  std::map<std::string, const Stream*> sole_stream_of_folder_;
  std::map<std::string, std::string> other_folders_;  // By stream.
};

}  // namespace singerlake
