#include "singerlake/inspect/combine.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include <fmt/core.h>

#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/resumption.hpp"
#include "singerlake/replay/state/bookmark.hpp"

namespace singerlake {
namespace {

struct ShardedStream {
  std::uint64_t count = 0;
  std::optional<Mark> previous_start;  // Where the shard before this one would resume.
  // The late chunks that can be appended, or nullopt if the stream has to be rewound for them.
  std::optional<ChunkSet> unseen = ChunkSet();
  std::vector<Bookmark> restarts;
};

using ShardedStreams = std::map<std::string, ShardedStream>;
using StatesByShard = std::map<Shard, State>;

Error misfit(const std::string& stream) {
  return Error(
             ErrorKind::usage,
             fmt::format("the bookmarks of stream '{}' do not come from the units of a single plan",
                         stream))
      .with_remedy("Give the last state of each unit exactly once, all from the same plan");
}

std::optional<Shard> shard_of(const std::string& stream, const Json& bookmark) {
  try {
    return bookmark_from(bookmark).shard;
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("the bookmark of stream '{}' {}", stream, error.what()));
  }
}

// Gives `visit` each stream of the state, and where the shard would resume on the lake as it is
// now. Planning reads the whole listing, so it is done once for all the state's streams.
void resume(Snapshot& lake, Shard shard, const State& state, LateChunks late_chunks,
            const std::function<void(const std::string&, const Resumption&)>& visit) {
  if (state.bookmarks().empty()) return;
  Scope scope = lake.scope;
  scope.shard = shard;
  scope.late_chunks = late_chunks;
  Resumption resumption(lake, scope, state);
  make_plan(lake, resumption);
  for (const auto& [stream, text] : state.bookmarks()) visit(stream, resumption);
}

// Each chunk of a stream with no key belongs to one shard. If all shards have come equally far, a
// chunk is therefore late only if its own shard has not seen it. No other case allows an append.
void note_unseen(Shard shard, const StreamStart& start, bool is_rewound, ShardedStream& stream) {
  if (!start.after || is_rewound || start.after != stream.previous_start.value_or(*start.after) ||
      (start.append && start.append->sent_through))
    stream.unseen.reset();
  stream.previous_start = start.after;
  if (!stream.unseen || !start.append) return;
  for (const Chunk* chunk : start.append->chunks) {
    if (shard.holds_keyless_chunk(chunk->file_name())) stream.unseen->insert(chunk);
  }
}

// Returns the bookmarks of the streams that can still append their late chunks, or of the others.
State part_of(const State& state, const ShardedStreams& streams, bool can_append) {
  State part = state;
  for (const auto& [name, text] : state.bookmarks()) {
    if (streams.at(name).unseen.has_value() != can_append) part.erase(name);
  }
  return part;
}

// The first pass decides which streams can append, and the second finds their restart points.
void find_restarts(Snapshot& lake, const StatesByShard& states, ShardedStreams& streams) {
  lake.context.log.skip_warnings_since_last_call();
  for (const auto& each : states) {
    const Shard shard = each.first;
    resume(lake, shard, part_of(each.second, streams, true), LateChunks::automatic,
           [&](const std::string& name, const Resumption& resumption) {
             note_unseen(shard, resumption.start_of(name), resumption.is_rewound(name),
                         streams.at(name));
           });
  }

  lake.context.log.skip_warnings_since_last_call();
  const auto note_restart = [&](const std::string& name, const Resumption& resumption) {
    ShardedStream& stream = streams.at(name);
    if (auto restart = resumption.restart_point(name, stream.unseen.value_or(ChunkSet())))
      stream.restarts.push_back(std::move(*restart));
  };
  for (const auto& [shard, state] : states) {
    resume(lake, shard, part_of(state, streams, true), LateChunks::automatic, note_restart);
    resume(lake, shard, part_of(state, streams, false), LateChunks::rewind, note_restart);
  }
}

}  // namespace

State combine_states(const ReplayContext& context, const std::vector<State>& states) {
  Snapshot lake(context, {.reads_headers = false});
  State combined;
  ShardedStreams sharded;
  StatesByShard by_shard;
  for (const State& state : states) {
    for (const auto& [stream, text] : state.bookmarks()) {
      const Json bookmark = Json::from_checked(text);
      const auto shard = shard_of(stream, bookmark);
      if (combined.bookmarks().contains(stream) || (!shard && sharded.contains(stream)))
        throw misfit(stream);
      if (!shard) {
        combined.set(stream, bookmark);
        continue;
      }
      const ShardedStream& shards =
          sharded.try_emplace(stream, ShardedStream{shard->count}).first->second;
      if (shards.count != shard->count || by_shard[*shard].bookmarks().contains(stream))
        throw misfit(stream);
      by_shard[*shard].set(stream, bookmark);
    }
  }

  find_restarts(lake, by_shard, sharded);
  for (auto& [stream, shards] : sharded) {
    std::vector<Bookmark>& restarts = shards.restarts;
    if (restarts.size() < shards.count) {
      context.log.warn(
          fmt::format("only {} of the {} shards of stream '{}' have a usable bookmark, so the "
                      "stream will be replayed from the start",
                      restarts.size(), shards.count, stream));
      continue;
    }
    Bookmark& earliest = *std::ranges::min_element(restarts, {}, &Bookmark::last_sent);
    earliest.shard.reset();
    // If any shard may have sent only part of a table version, the version is partial in the
    // target.
    ActivationGuard guard(earliest.versions, true);
    for (const Bookmark& other : restarts) {
      for (const std::string& version : other.versions.partial) guard.mark_partial(version);
    }
    earliest.versions = guard.history();
    combined.set(stream, to_json(earliest));
  }
  return combined;
}

}  // namespace singerlake
