#include "singerlake/replay/plan/superseded.hpp"

#include <algorithm>
#include <mutex>

#include "singerlake/base/size.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/replay/load/latest_finder.hpp"

namespace singerlake {

std::uint64_t find_superseded(LakeSession& lake, const Plan& plan, const ReplayOptions& options,
                              Progress& progress, const std::stop_token& stop,
                              Foresight& foresight) {
  const auto is_keyless = [&](const SchemaMessage* version) {
    return options.keys_of(*version).empty();
  };
  std::vector<std::uint32_t> ranks;
  for (std::uint32_t rank = 0; rank < plan.chunks.size(); ++rank) {
    const SurveyedChunk& chunk = *plan.chunks[rank];
    if (!chunk.schemas.empty() && std::ranges::all_of(chunk.schemas, is_keyless)) continue;
    ranks.push_back(rank);
    lake.loader.prefetch(*chunk.chunk, Reading::whole);
  }

  // No run is held yet, so their memory is free for this.
  const std::size_t memory = options.memory.resident_runs;
  SpillSpace key_space(options.temp_dir, (memory / 8) + mebibyte);
  foresight.space = std::make_unique<SpillSpace>(options.temp_dir, options.memory.spill_buffers);
  LatestFinder finder(key_space, memory / 2, [&](const LatestFinder::Spot& spot) {
    foresight.superseded.try_emplace(plan.chunks[spot.chunk_rank]->chunk, *foresight.space)
        .first->second.write(
            {reinterpret_cast<const char*>(&spot.line_number), sizeof spot.line_number});
  });

  std::mutex mutex;
  KeyGuard guard(options);
  progress.chunks_to_survey += ranks.size();
  lake.pool.for_each_index(ranks.size(), [&](std::size_t index, std::size_t worker) {
    const SurveyedChunk& chunk = *plan.chunks[ranks[index]];
    SpillBuffer keys(key_space);
    const ChunkContents contents = lake.loader.read_keys(*chunk.chunk, chunk.stat, keys, worker);
    ++progress.chunks_surveyed;
    // The records of a damaged chunk never go out, so they supersede nothing.
    if (contents.faults && !contents.faults->lines) return;
    const std::scoped_lock lock(mutex);
    for (const StreamContents& stream : contents.streams) {
      if (!stream.selected) continue;
      for (const SchemaMessage* version : stream.schemas) guard.check(*version);
    }
    finder.add(keys, ranks[index]);
  });
  finder.finish(stop);
  return key_space.file.peak_size() + foresight.space->file.peak_size();
}

}  // namespace singerlake
