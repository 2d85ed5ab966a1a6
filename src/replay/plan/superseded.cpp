#include "singerlake/replay/plan/superseded.hpp"

#include <algorithm>
#include <mutex>

#include "singerlake/base/size.hpp"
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
    lake.loader.prefetch(*chunk.chunk, Reading::whole);
  }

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
  progress.chunks_to_survey += ranks.size();
  lake.context.workers.pool.for_each_index(
      ranks.size(), [&](std::size_t index, std::size_t worker) {
        const SurveyedChunk& chunk = *plan.chunks[ranks[index]];
        SpillBuffer keys(key_space);
        const LoadRequest request{.product = LoadRequest::Product::keys, .keys = &keys};
        const ChunkContents contents =
            lake.loader.load(*chunk.chunk, chunk.stat, request, worker).contents;
        ++progress.chunks_surveyed;
        if (all_contents != nullptr) (*all_contents)[index] = contents;
        // The records of a damaged chunk never go out, so they supersede nothing.
        if (contents.faults && !contents.faults->lines) return;
        const std::scoped_lock lock(mutex);
        for (const StreamContents& stream : contents.streams) {
          if (!stream.selected) continue;
          for (const SchemaMessage* version : stream.schemas) guard.check(*version);
        }
        finder.add(keys, ranks[index]);
      });
  finder.finish(lake.context.stop);
  superseded->peak_disk_size = key_space.file.peak_size() + superseded->space.file.peak_size();
  return superseded;
}

}  // namespace singerlake
