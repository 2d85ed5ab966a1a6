#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/maintain/command_steps.hpp"
#include "singerlake/maintain/maintain.hpp"
#include "singerlake/replay/emit/deletions.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/replay/load/record_transform.hpp"
#include "singerlake/replay/load/row_filter.hpp"
#include "singerlake/replay/plan/name_check.hpp"
#include "singerlake/replay/plan/superseded.hpp"

namespace singerlake {
namespace {

class OldMessageFilter : public MessageFilter {
 public:
  explicit OldMessageFilter(Instant before) : before_(before) {}

  bool removes(const TimedMessage& message) override { return message.time < before_; }

 private:
  Instant before_;
};

// What a replay with latest_only and drop_deleted learns about the old records.
struct TableAtCutoff {
  explicit TableAtCutoff(Snapshot& lake) {
    Resumption resumption(lake, lake.scope, {});
    const Plan plan = make_plan(lake, resumption);
    require_constant_keys(plan.schemas);
    std::vector<ChunkContents> contents;
    request.superseded = find_superseded(lake, plan, &contents);
    request.deletions =
        std::make_shared<Deletions>(find_deletions(lake, plan, resumption, contents));
    for (const ChunkContents& chunk : contents) {
      for (const StreamContents& found : chunk.streams) {
        if (!found.activations.empty() ||
            std::ranges::any_of(found.first_records, [](const auto& each) {
              return !each.first->table_version.empty();
            }))
          versioned_streams.insert(found.stream);
      }
    }
  }

  LoadRequest request;
  std::set<const Stream*> versioned_streams;
};

// Removes the old messages that make no difference to the table at the cutoff, or at any later
// time.
class ObsoleteMessageFilter : public MessageFilter {
 public:
  ObsoleteMessageFilter(const Snapshot& lake, const TableAtCutoff& table, const Chunk& chunk)
      : window_(lake.scope.window),
        table_(table),
        rank_(table.request.deletions->chunk_ranks.at(&chunk)),
        transform_(lake.transform, chunk, {}),
        latest_(lake.scope, lake.transform, chunk, table.request),
        rows_(lake.scope, lake.transform.renames, chunk, table.request) {}

  bool removes(const TimedMessage& message) override {
    const MessageHeader& header = *message.header;
    if (!window_.contains(message.time)) return false;
    if (header.type == MessageType::activate_version) return is_superseded(message);
    if (header.schema->keys.empty() && !table_.versioned_streams.contains(header.stream))
      return true;
    const std::string_view line = transform_.rename(message);
    return !latest_.keeps(message, line, message.time) ||
           rows_.is_obsolete(message, line, message.time);
  }

 private:
  // Returns whether a later activation deletes all that this one does.
  bool is_superseded(const TimedMessage& message) const {
    const auto& all = table_.request.deletions->activations;
    const auto own = all.find(message.header->stream);
    if (own == all.end()) return false;
    const Position position{message.time, own->first, rank_, message.line_number};
    const auto next = std::ranges::partition_point(
        own->second, [&](const auto& each) { return !(position < each.position); });
    const std::string& version = message.header->table_version;
    return next != own->second.end() && would_delete(next->version, version) &&
           !would_delete(version, next->version);
  }

  Window window_;
  const TableAtCutoff& table_;
  std::size_t rank_;
  RecordTransform transform_;
  KeyFilter latest_;
  RowFilter rows_;
};

// A bookmark is valid only under the settings that it was written with.
Scope scope_of_consumer(Scope scope, const Consumer& consumer) {
  scope.window = {};
  scope.late_chunks = LateChunks::append;
  for (const auto& [stream, text] : consumer.state.bookmarks()) {
    const Json bookmark = Json::from_checked(text);
    if (!scope.streams.selects(stream) || bookmark.members().empty()) continue;
    try {
      const Bookmark settings = bookmark_from(bookmark);
      scope.shard = settings.shard;
      scope.window.start = std::max(scope.window.start, settings.start);
      scope.trust_file_names = settings.trust_file_names;
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("the bookmark of stream '{}' {}", stream, error.what()))
          .at({consumer.name});
    }
  }
  return scope;
}

void require_read_by(const Consumer& consumer, Snapshot& lake, const Rewriter& rewriter) {
  const Scope scope = scope_of_consumer(lake.scope, consumer);
  Resumption resumption(lake, scope, consumer.state);
  resumption.audit();
  resumption.settle();
  for (const StreamFiles& stream : rewriter.streams()) {
    std::optional<StreamStart> start;
    for (const StoredFile& file : stream.files) {
      if (!file.examined || file.found().removed_lines == 0) continue;
      const std::string& name = file.found().schema->stream->name;
      if (!start) start = resumption.start_of(name);
      for (std::size_t i = 0; i < file.chunks.size(); ++i) {
        const Chunk& chunk = *file.chunks[i];
        const auto& removal = file.found().originals[i].removal;
        const auto last = removal ? removal->last_expired : std::nullopt;
        if (!last || scope.window.starts_after(last->time) ||
            (mark_of(*last, chunk) <= start->after &&
             !(start->append && start->append->is_unseen(chunk))))
          continue;
        throw Error(ErrorKind::rejected,
                    fmt::format("nothing was expired, because the consumer with the state {} has "
                                "not read the record of {} in stream '{}'",
                                consumer.name, to_string(last->time), name))
            .with_remedy(
                "Let it catch up, choose an earlier time, or use --stream to name only the streams "
                "that it reads");
      }
    }
  }
}

std::string last_partial_version_in(const StreamFiles& stream) {
  std::optional<std::pair<Instant, std::string>> last;
  for (const StoredFile& file : stream.files) {
    if (!file.examined) continue;
    const auto& own = file.found().last_removed_version;
    if (own && (!last || last->first <= own->first)) last = own;
  }
  return last ? last->second : "";
}

void expire_tap(const ExpireOptions& options, Snapshot& lake, Rewriter& rewriter) {
  std::optional<TableAtCutoff> table;
  if (options.keeps_table) table.emplace(lake);
  const auto make_filter = [&](const StoredFile& /*file*/,
                               const Chunk& chunk) -> std::unique_ptr<MessageFilter> {
    if (!table) return std::make_unique<OldMessageFilter>(options.before);
    if (!table->request.deletions->chunk_ranks.contains(&chunk)) return nullptr;
    return std::make_unique<ObsoleteMessageFilter>(lake, *table, chunk);
  };
  rewriter.examine([&](const StreamFiles& /*stream*/,
                       const StoredFile& file) { return file.range.earliest() < options.before; },
                   {make_filter, true});
  for (const Consumer& consumer : options.consumers) require_read_by(consumer, lake, rewriter);
  rewriter.rewrite_filtered(options.keeps_table ? nullptr : last_partial_version_in);
}

}  // namespace

MaintenanceReport expire(const MaintenanceContext& context, const ExpireOptions& options) {
  ReplayOptions reading = options_for_maintenance(context.lake.options);
  reading.scope.window.end = options.before;
  reading.scope.latest_only = reading.scope.drop_deleted = true;
  const auto& [store, given, workers, log, progress, stop] = context.lake;
  check_names({store, reading, workers, log, progress, stop});
  // A consumer's state chooses its tap, because it says nothing of what was read from other taps.
  return maintain_taps(context, reading, std::bind_front(expire_tap, std::cref(options)),
                       options.consumers.empty() ? State() : options.consumers.front().state);
}

}  // namespace singerlake
