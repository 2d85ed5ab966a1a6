#include "singerlake/replay/emit/deletions.hpp"

#include <algorithm>
#include <functional>

#include "singerlake/base/assert.hpp"
#include "singerlake/replay/emit/checkpointer.hpp"

namespace singerlake {
namespace {

// The opening of a chunk, or a message that may change a stream's table version.
struct Event {
  Position position;
  const MessageHeader* header = nullptr;  // Null for an opening.

  friend bool operator<(const Event& a, const Event& b) { return a.position < b.position; }
};

std::vector<Event> events_in(const Plan& plan, std::span<const ChunkContents> contents) {
  std::vector<Event> events;
  for (std::size_t rank = 0; rank < contents.size(); ++rank) {
    const auto add = [&](const MessageHeader* header, Position position) {
      position.chunk_rank = rank;
      events.push_back({position, header});
    };
    add(nullptr, {plan.chunks[rank]->order.range.earliest()});
    for (const StreamContents& stream : contents[rank].streams) {
      for (const auto& [header, position] : stream.first_records) add(header, position);
      for (const auto& [header, position] : stream.activations) add(header, position);
    }
  }
  std::ranges::sort(events, std::less());
  return events;
}

}  // namespace

Deletions find_deletions(const Snapshot& lake, const Plan& plan, const Resumption& resumption,
                         std::span<const ChunkContents> contents) {
  ASSERT(contents.size() == plan.chunks.size());
  Checkpointer checks(plan, resumption);
  const auto note_faults = [&](const SurveyedChunk& chunk, const ChunkContents& found) {
    checks.on_faults(chunk, found, lake.listing.folders[chunk.chunk->folder_index]);
  };
  for (const SchemaMessage* version : plan.schemas) checks.add_stream(*version->stream);
  for (const SurveyedChunk* chunk : plan.faulty_unranged) {
    if (chunk->loaded) note_faults(*chunk, chunk->loaded->contents);
  }

  Deletions deletions;
  const bool trusts_all = lake.context.options.output.activation == ActivationMode::always;
  for (const auto& [position, header] : events_in(plan, contents)) {
    if (header == nullptr) {
      const SurveyedChunk& chunk = *plan.chunks[position.chunk_rank];
      if (chunk.is_ranged) note_faults(chunk, contents[position.chunk_rank]);
      checks.on_chunk_opened(chunk, contents[position.chunk_rank]);
      deletions.chunk_ranks[chunk.chunk] = position.chunk_rank;
      continue;
    }
    checks.on_header(*header, Turn::on_time);
    const std::string& version = header->table_version;
    if (header->type != MessageType::activate_version ||
        (!trusts_all && checks.guard_of(*header->stream).may_be_partial(version)))
      continue;
    auto& earlier = deletions.activations[header->stream];
    while (!earlier.empty() && (would_delete(version, earlier.back().version) ||
                                !would_delete(earlier.back().version, version)))
      earlier.pop_back();
    earlier.push_back({position, version});
  }
  return deletions;
}

}  // namespace singerlake
