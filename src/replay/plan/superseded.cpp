#include "singerlake/replay/plan/superseded.hpp"

#include <algorithm>
#include <mutex>

#include "singerlake/base/size.hpp"
#include "singerlake/lake/history_listing.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/replay/load/latest_finder.hpp"

namespace singerlake {

std::shared_ptr<const Superseded> find_superseded(Snapshot& lake, const Plan& plan,
                                                  std::vector<ChunkContents>* all_contents) {
  const Resources& resources = lake.context.workers.resources;
  Progress& progress = lake.context.progress;
  const auto is_keyless = [&](const SchemaMessage* version) {
    return lake.transform.keys_of(*version).empty();
  };
  std::vector<std::uint32_t> ranks;
  for (std::uint32_t rank = 0; rank < plan.chunks.size(); ++rank) {
    const SurveyedChunk& chunk = *plan.chunks[rank];
    if (all_contents == nullptr && !chunk.schemas.empty() &&
        std::ranges::all_of(chunk.schemas, is_keyless))
      continue;
    ranks.push_back(rank);
  }
  const auto chunk_at = [&](std::size_t index) -> const Chunk& {
    return *plan.chunks[ranks[index]]->chunk;
  };
  const auto files = group_by_file(ranks.size(), chunk_at);
  for (const auto& file : files) lake.loader.prefetch(chunk_at(file.front()), Reading::whole);

  // No runs are in memory yet, so this pass can use their budget.
  const std::size_t memory = resources.memory.resident_runs;
  SpillSpace key_space(resources.temp_dir, (memory / 8) + mebibyte);
  const auto superseded =
      std::make_shared<Superseded>(resources.temp_dir, resources.memory.spill_buffers);
  LatestFinder finder(key_space, memory / 2, [&](const LatestFinder::Spot& spot) {
    superseded->line_numbers.try_emplace(plan.chunks[spot.chunk_rank]->chunk, superseded->space)
        .first->second.write(
            {reinterpret_cast<const char*>(&spot.line_number), sizeof spot.line_number});
  });

  if (all_contents != nullptr) all_contents->resize(ranks.size());
  std::mutex mutex;
  KeyGuard guard(lake.scope, lake.transform);
  const auto read_file = [&](std::size_t file, std::size_t worker) {
    std::vector<const Chunk*> chunks;
    std::vector<std::uint32_t> ranks_in_file(chunk_at(files[file].back()).index_in_file() + 1);
    for (const std::size_t index : files[file])
      ranks_in_file[chunks.emplace_back(&chunk_at(index))->index_in_file()] = ranks[index];
    SpillBuffer keys(key_space);
    const std::vector<LoadedChunk> loaded =
        lake.loader.load(chunks, plan.chunks[ranks[files[file].front()]]->stat,
                         {.product = LoadRequest::Product::keys, .keys = &keys}, worker);
    ++progress.chunks_surveyed;
    for (std::size_t i = 0; all_contents != nullptr && i < loaded.size(); ++i)
      (*all_contents)[files[file][i]] = loaded[i].contents;
    // The records of a damaged file never go out, so they supersede nothing.
    if (const auto& faults = loaded.front().contents.faults; faults && !faults->lines) return;
    const std::scoped_lock lock(mutex);
    // The chunks of one file have the same schemas.
    for (const StreamContents& stream : loaded.front().contents.streams) {
      if (!stream.selected) continue;
      for (const SchemaMessage* version : stream.schemas) guard.check(*version);
    }
    finder.add(keys, ranks_in_file);
  };
  progress.chunks_to_survey += files.size();
  lake.context.workers.pool.for_each_index(files.size(), read_file);
  finder.finish(lake.context.stop);
  superseded->peak_disk_size = key_space.file.peak_size() + superseded->space.file.peak_size();
  return superseded;
}

}  // namespace singerlake
