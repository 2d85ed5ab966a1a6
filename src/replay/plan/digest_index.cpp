#include "singerlake/replay/plan/digest_index.hpp"

#include <algorithm>
#include <array>

#include "singerlake/base/digest.hpp"

namespace singerlake {
namespace {

std::optional<Mark> start_of(const std::string& stream, const Chunk& chunk,
                             const SurveyedChunk* surveyed) {
  if (const Removal* removal = chunk.removal()) return mark_of(removal->start, chunk);
  if (surveyed == nullptr || !surveyed->loaded) return std::nullopt;
  const StreamContents* found = surveyed->loaded->contents.find(stream);
  if (found == nullptr || !found->first) return std::nullopt;
  return Mark{found->first->time, surveyed->order, found->first->line_number};
}

SecondRange range_of(const Chunk& chunk, const SurveyedChunk* surveyed) {
  return surveyed != nullptr ? surveyed->order.range : chunk.named_range.value_or(SecondRange());
}

}  // namespace

std::shared_ptr<const DigestSums> OriginalSums::of(std::vector<std::size_t> chunks,
                                                   const Window& window) {
  if (chunks.empty()) return nullptr;
  auto& sums = known_[{chunks, window.start, window.end}];
  if (sums) return sums;
  std::ranges::sort(chunks, {},
                    [&](std::size_t index) { return listing_.chunks[index].named_range; });
  std::size_t count = 0;
  for (const std::size_t index : chunks)
    count += listing_.chunks[index].rewritten->originals.size();
  std::vector<DigestSums::Summand> summands;
  summands.reserve(count);
  for (const std::size_t index : chunks) {
    for (const OriginalChunk& each : listing_.chunks[index].rewritten->originals) {
      if (!window.overlaps(each.range.earliest(), each.range.latest())) continue;
      summands.push_back(
          {each.range.first, ChunkDigests::identity_of(each.name, each.stat, each.range.first)});
    }
  }
  return sums = std::make_shared<DigestSums>(std::move(summands));
}

DigestIndex::DigestIndex(const Listing& listing, const ChunkLoader& loader, Survey& survey,
                         OriginalSums& originals)
    : listing_(listing), survey_(survey), originals_(originals) {
  std::vector<std::vector<std::size_t>*> list_of_folder;
  list_of_folder.reserve(listing.folders.size());
  for (const StreamFolder& folder : listing.folders)
    list_of_folder.push_back(&by_folder_[folder.name()]);
  for (std::size_t index = 0; index < listing.chunks.size(); ++index) {
    const Chunk& chunk = listing.chunks[index];
    if (loader.trusted_range(chunk)) list_of_folder[chunk.folder_index]->push_back(index);
    if (const SurveyedChunk* surveyed = survey.find(index)) add_surveyed(index, *surveyed);
  }
  by_folder_.erase("");
  for (const auto& [folder, sole] : sole_stream_of_folder_) {
    if (sole != nullptr && folder != sole->name && !folder.empty())
      other_folders_.emplace(sole->name, folder);
  }
}

void DigestIndex::add_surveyed(std::size_t index, const SurveyedChunk& surveyed) {
  if (surveyed.is_ranged) {
    const Stream* stream = surveyed.schemas.empty() ? nullptr : surveyed.schemas.front()->stream;
    if (stream != nullptr) by_content_[stream->name].push_back(index);
    const auto known =
        sole_stream_of_folder_
            .try_emplace(listing_.folders[surveyed.chunk->folder_index].name(), stream)
            .first;
    if (known->second != stream) known->second = nullptr;
  } else if (surveyed.loaded) {
    for (const StreamContents& found : surveyed.loaded->contents.streams) {
      if (found.first) by_content_[found.stream->name].push_back(index);
    }
  }
}

std::vector<std::size_t> DigestIndex::chunks_of(const std::string& stream,
                                                const std::string& filed_as,
                                                const Window& window) const {
  std::vector<std::size_t> indexes;
  const auto add = [&](const ChunksByName& chunks, const std::string& name) {
    const auto known = chunks.find(name);
    if (known == chunks.end()) return;
    for (const std::size_t index : known->second) {
      const SecondRange range = range_of(listing_.chunks[index], survey_.find(index));
      if (window.overlaps(range.earliest(), range.latest())) indexes.push_back(index);
    }
  };
  add(by_folder_, stream);
  add(by_folder_, filed_as);
  add(by_content_, stream);
  std::ranges::sort(indexes);
  indexes.erase(std::ranges::unique(indexes).begin(), indexes.end());
  return indexes;
}

ChunkDigests DigestIndex::digests_of(const std::string& stream,
                                     const std::vector<std::size_t>& chunks,
                                     const Window& window) const {
  survey_.stat(chunks);
  std::vector<std::size_t> whole_rewrites;
  std::vector<ChunkDigests::Item> items;
  items.reserve(chunks.size());
  for (const std::size_t index : chunks) {
    const Chunk& chunk = listing_.chunks[index];
    if (chunk.is_whole_rewrite()) {
      whole_rewrites.push_back(index);
      continue;
    }
    const SurveyedChunk* surveyed = survey_.find(index);
    ChunkDigests::Item item{.chunk = &chunk,
                            .range = range_of(chunk, surveyed),
                            .start = start_of(stream, chunk, surveyed)};
    // In a file of several streams, each starts at its own time.
    if (item.start && surveyed != nullptr && !surveyed->is_ranged)
      item.range.first = item.start->time.seconds;
    item.identity =
        ChunkDigests::identity_of(chunk.file_name(), survey_.stat_of(index), item.range.first);
    items.push_back(std::move(item));
  }
  return ChunkDigests(std::move(items), originals_.of(std::move(whole_rewrites), window));
}

std::uint64_t DigestIndex::checksum_of(const std::vector<std::size_t>& chunks) const {
  survey_.stat(chunks);
  std::uint64_t sum = 0;
  for (const std::size_t index : chunks) {
    const auto [size, modified] = survey_.stat_of(index);
    const std::array<std::uint64_t, 3> parts{size, static_cast<std::uint64_t>(modified.seconds),
                                             static_cast<std::uint64_t>(modified.nanoseconds)};
    sum += digest_of({reinterpret_cast<const char*>(parts.data()), sizeof parts},
                     digest_of(listing_.chunks[index].path));
  }
  return sum;
}

std::string DigestIndex::other_folder_of(const std::string& stream) const {
  const auto known = other_folders_.find(stream);
  return known == other_folders_.end() ? std::string() : known->second;
}

}  // namespace singerlake
