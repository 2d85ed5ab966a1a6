#include "singerlake/inspect/combine.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include <fmt/core.h>

#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/resumption.hpp"
#include "singerlake/replay/state/bookmark.hpp"

namespace singerlake {
namespace {

struct ShardedStream {
  std::uint64_t count = 0;
  std::map<std::uint64_t, Json> bookmarks;  // By the shard's index.
};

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

// Where one shard would resume, on the lake as it is now.
class ShardResumption {
 public:
  ShardResumption(Snapshot& lake, const std::string& stream, const Json& bookmark, Shard shard,
                  LateChunks late_chunks)
      : scope_(lake.scope) {
    scope_.shard = shard;
    scope_.late_chunks = late_chunks;
    State state;
    state.set(stream, bookmark);
    resumption_ = std::make_unique<Resumption>(lake, scope_, std::move(state));
    make_plan(lake, *resumption_);
  }
  ShardResumption(const ShardResumption&) = delete;
  ShardResumption& operator=(const ShardResumption&) = delete;

  const Resumption* operator->() const { return resumption_.get(); }

 private:
  Scope scope_;
  std::unique_ptr<Resumption> resumption_;
};

// Each chunk of a stream with no key belongs to one shard. If all shards have come equally far, a
// chunk is therefore late only if its own shard has not seen it. Returns nullopt in any other case.
std::optional<ChunkSet> chunks_to_append(Snapshot& lake, const std::string& stream,
                                         const ShardedStream& shards) {
  ChunkSet unseen;
  std::optional<Mark> common;
  for (const auto& [index, bookmark] : shards.bookmarks) {
    const Shard shard{index, shards.count};
    const ShardResumption resumption(lake, stream, bookmark, shard, LateChunks::automatic);
    const StreamStart start = resumption->start_of(stream);
    if (!start.after || resumption->is_rewound(stream) ||
        start.after != common.value_or(*start.after))
      return std::nullopt;
    common = start.after;
    if (!start.append) continue;
    if (start.append->sent_through) return std::nullopt;
    for (const Chunk* chunk : start.append->chunks) {
      if (shard.holds_keyless_chunk(chunk->file_name())) unseen.insert(chunk);
    }
  }
  return unseen;
}

std::vector<Bookmark> restarts_of(Snapshot& lake, const std::string& stream,
                                  const ShardedStream& shards) {
  lake.context.log.skip_warnings_since_last_call();
  const std::optional<ChunkSet> unseen = chunks_to_append(lake, stream, shards);
  lake.context.log.skip_warnings_since_last_call();
  std::vector<Bookmark> restarts;
  for (const auto& [index, bookmark] : shards.bookmarks) {
    const ShardResumption resumption(lake, stream, bookmark, {index, shards.count},
                                     unseen ? LateChunks::automatic : LateChunks::rewind);
    if (auto restart = resumption->restart_point(stream, unseen.value_or(ChunkSet())))
      restarts.push_back(std::move(*restart));
  }
  return restarts;
}

}  // namespace

State combine_states(const ReplayContext& context, const std::vector<State>& states) {
  Snapshot lake(context, {.reads_headers = false});
  State combined;
  std::map<std::string, ShardedStream> sharded;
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
      ShardedStream& shards =
          sharded.try_emplace(stream, ShardedStream{shard->count}).first->second;
      if (shards.count != shard->count || !shards.bookmarks.emplace(shard->index, bookmark).second)
        throw misfit(stream);
    }
  }

  for (const auto& [stream, shards] : sharded) {
    std::vector<Bookmark> restarts = restarts_of(lake, stream, shards);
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
