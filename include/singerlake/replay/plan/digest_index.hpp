#pragma once

#include <map>
#include <string>
#include <vector>

#include "singerlake/replay/plan/survey.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// Says which chunks count as a stream's, in the same way from run to run, whether or not they
// were opened: the ranged ones on its folders, and any other that the survey found it in.
class DigestIndex {
 public:
  // It sees what the survey has examined by now. The arguments must outlive the index.
  DigestIndex(const Listing& listing, const ChunkLoader& loader, Survey& survey);

  // The indexes of the stream's chunks that overlap `window`. `filed_as` may name a second stream
  // folder.
  std::vector<std::size_t> chunks_of(const std::string& stream, const std::string& filed_as,
                                     const Window& window) const;
  ChunkDigests digests_of(const std::string& stream, const std::vector<std::size_t>& chunks) const;

  // The name of a stream folder that is not named for the stream, yet was found to hold nothing
  // else. A later run can then skip that stream folder's old chunks without reading their headers.
  std::string other_folder_of(const std::string& stream) const;

 private:
  using ChunksByName = std::map<std::string, std::vector<std::size_t>, std::less<>>;

  void add_surveyed(std::size_t index, const SurveyedChunk& surveyed);

  const Listing& listing_;
  Survey& survey_;
  ChunksByName by_folder_;
  ChunksByName by_content_;
  std::map<std::string, const Stream*> sole_stream_of_folder_;  // Null if there is no sole one.
};

}  // namespace singerlake
