#include "singerlake/inspect/combine.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/resumption.hpp"
#include "singerlake/replay/state/bookmark.hpp"

namespace singerlake {
namespace {

struct ShardedStream {
  std::uint64_t count = 0;
  std::set<std::uint64_t> indexes;
  std::vector<Bookmark> restarts;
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

std::optional<Bookmark> restart_of(Snapshot& lake, const std::string& stream, const Json& bookmark,
                                   Shard shard) {
  Scope scope = lake.scope;
  scope.shard = shard;
  scope.late_chunks = LateChunks::rewind;
  State state;
  state.set(stream, bookmark);
  Resumption resumption(lake, scope, std::move(state));
  make_plan(lake, resumption);
  return resumption.restart_point(stream);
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
      if (shards.count != shard->count || !shards.indexes.insert(shard->index).second)
        throw misfit(stream);
      if (auto restart = restart_of(lake, stream, bookmark, *shard))
        shards.restarts.push_back(std::move(*restart));
    }
  }

  for (auto& [stream, shards] : sharded) {
    if (shards.restarts.size() < shards.count) {
      context.log.warn(
          fmt::format("only {} of the {} shards of stream '{}' have a usable bookmark, so the "
                      "stream will be replayed from the start",
                      shards.restarts.size(), shards.count, stream));
      continue;
    }
    Bookmark& earliest = *std::ranges::min_element(shards.restarts, {}, &Bookmark::last_sent);
    earliest.shard.reset();
    // If any shard may have sent only part of a table version, the version is partial in the
    // target.
    ActivationGuard guard(earliest.versions, true);
    for (const Bookmark& other : shards.restarts) {
      for (const std::string& version : other.versions.partial) guard.mark_partial(version);
    }
    earliest.versions = guard.history();
    combined.set(stream, to_json(earliest));
  }
  return combined;
}

}  // namespace singerlake
