#include "singerlake/maintain/rewriter.hpp"

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/lake/line_numbers.hpp"

namespace singerlake {
namespace {

// Appends the lines that the examinations of some files have kept to one new chunk.
class LineCopier : public ChunkVisitor {
 public:
  LineCopier(CompressorPool& compressors, Codec codec) : compressors_(compressors), codec_(codec) {}

  void read(ChunkReader& reader, const Examination& found) {
    is_waiting_to_start_over_ = found.starts_over;
    kept_ = LineNumberReader(found.kept_messages);
    next_kept_ = kept_.next();
    lines_left_ = found.kept_lines;
    messages_ = 0;
    digest_of_old_ = {};
    Notices ignored;
    reader.read_all(*this, ignored);
    if (digest_of_old_.value() != found.digest)
      throw changed_after_listing().at({reader.location()});
  }

  // A chunk with no message is named after `fallback`.
  SealedChunk seal(Instant fallback) && {
    return std::move(open_chunk(fallback)).seal(schema_->stream->name);
  }
  std::uint64_t digest() const { return digest_.value(); }

  void start_over() override { is_waiting_to_start_over_ = false; }
  void on_schema(const SchemaMessage& schema) override {
    if (schema_ == nullptr) schema_ = &schema;
  }
  void on_message(const TimedMessage& message) override {
    if (is_waiting_to_start_over_) return;
    digest_of_old_.add(message.line);
    if (++messages_ != next_kept_ || lines_left_ == 0) return;
    next_kept_ = kept_.next();
    --lines_left_;
    const std::string_view line = message.has_own_time ? message.line : with_time(message);
    digest_.add(line);
    open_chunk(message.time).add(line, message.time, false);
  }
  void on_bad_line(const Place& /*place*/, const Error& cause, MessageReader& /*reader*/) override {
    throw cause;
  }

 private:
  OpenChunk& open_chunk(Instant time) {
    ASSERT(schema_ != nullptr);
    return chunk_ ? *chunk_
                  : chunk_.emplace(compressors_, member_size_for(codec_), schema_->line, time);
  }

  // Writes the time into a message that has none. Such a message takes its time from the lines
  // around it, and those may differ in the new chunk.
  std::string_view with_time(const TimedMessage& message) {
    const bool has_null_time = message.faults.unusual_time;
    return editor_.normalize(message.line,
                             {.unusual_time = has_null_time, .missing_time = !has_null_time},
                             message.time);
  }

  CompressorPool& compressors_;
  Codec codec_;
  const SchemaMessage* schema_ = nullptr;
  std::optional<OpenChunk> chunk_;
  MessageDigest digest_;
  LineEditor editor_;

  // These belong to the file that is being read.
  bool is_waiting_to_start_over_ = false;
  LineNumberReader kept_;
  std::uint64_t next_kept_ = 0;
  std::uint64_t lines_left_ = 0;
  std::uint64_t messages_ = 0;
  MessageDigest digest_of_old_;
};

// The tasks of a rewrite refer to its local variables, so they must end before it does.
class CancelOnExit {
 public:
  explicit CancelOnExit(WorkerPool& pool) : pool_(pool) {}
  CancelOnExit(const CancelOnExit&) = delete;
  CancelOnExit& operator=(const CancelOnExit&) = delete;
  ~CancelOnExit() { pool_.cancel(); }

 private:
  WorkerPool& pool_;
};

bool has_lost_lines(const StoredFile& file) {
  return file.examined && file.examined->removed_lines > 0;
}

// Returns the groups that need a new file. A file that has lost all its lines gets none, unless the
// stream would then vanish from the lake, and its schema with it.
std::vector<std::size_t> groups_with_successor(const StreamFiles& stream,
                                               std::span<const Rewriter::Group> groups) {
  std::vector<std::size_t> chosen;
  std::size_t replaced = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    replaced += groups[index].size();
    if (std::ranges::any_of(groups[index], [](const StoredFile* file) {
          return file->found().kept_lines > 0 || file->found().removed_lines == 0;
        }))
      chosen.push_back(index);
  }
  if (chosen.empty() && replaced == stream.files.size()) chosen.push_back(groups.size() - 1);
  return chosen;
}

}  // namespace

Rewriter::Rewriter(const MaintenanceContext& context, Snapshot& lake, MaintenanceReport& report)
    : lake_(lake),
      report_(report),
      first_in_report_(report.streams.size()),
      streams_(stream_files_of(lake)) {
  for (const StreamFiles& stream : streams_) {
    committers_.emplace_back(make_committer(context, stream))->recover();
    report.streams.push_back(
        {.tap_id = lake.listing.tap_id,
         .stream = stream.name,
         .untouched_chunks = stream.files.size(),
         .leftover_files = stream.history.staged.size() + stream.history.replaced.size()});
  }
}

void Rewriter::examine(const std::function<bool(const StreamFiles&, const StoredFile&)>& is_wanted,
                       const RemovalRule& rule) {
  std::vector<std::pair<const StreamFiles*, StoredFile*>> wanted;
  for (StreamFiles& stream : streams_) {
    for (StoredFile& file : stream.files) {
      if (!is_wanted(stream, file)) continue;
      wanted.emplace_back(&stream, &file);
      lake_.loader.prefetch(file.front(), Reading::whole);
    }
  }
  Progress& progress = lake_.context.progress;
  progress.has_begun = false;
  progress.chunks_to_survey += wanted.size();
  lake_.context.workers.pool.for_each_index(wanted.size(), [&](std::size_t i, std::size_t worker) {
    singerlake::examine(*wanted[i].second, *wanted[i].first, rule, lake_, worker);
    ++progress.chunks_surveyed;
  });
}

void Rewriter::rewrite(const StreamFiles& stream, std::span<const Group> groups,
                       std::optional<Codec> codec, const std::string& partial_version) {
  if (groups.empty()) return;
  const std::size_t stream_index = &stream - streams_.data();
  Committer& committer = *committers_.at(stream_index);
  std::vector<Replacement> replacements;
  for (const Group& group : groups) {
    auto& originals = replacements.emplace_back(Replacement{group}).successor.originals;
    for (const StoredFile* file : group)
      std::ranges::copy(file->found().originals, std::back_inserter(originals));
  }
  const std::vector<std::size_t> copied = groups_with_successor(stream, groups);
  const History::Reservation reserved =
      committer.begin(groups.front().front()->found().schema->stream->name, copied.size());
  for (const std::size_t index : copied) {
    for (const StoredFile* file : groups[index])
      lake_.loader.prefetch(file->front(), Reading::whole);
  }

  WorkerPool& pool = lake_.context.workers.pool;
  const CancelOnExit cancel(pool);
  const auto codec_of = [&](std::size_t i) {
    return codec.value_or(groups[copied[i]].back()->found().codec);
  };
  std::deque<std::future<Copy>> copies;
  for (std::size_t i = 0, started = 0; i < copied.size(); ++i, copies.pop_front()) {
    for (; started < copied.size() && copies.size() <= pool.size(); ++started) {
      copies.push_back(pool.submit(
          std::bind_front(&Rewriter::copy_lines, this, std::cref(groups[copied[started]]),
                          std::ref(compressors_for(codec_of(started))), codec_of(started))));
    }
    stage(copies.front().get(), codec_of(i), reserved.sequence(i), committer,
          replacements[copied[i]].successor);
    note_progress(groups[copied[i]]);
  }
  for (const Replacement& each : replacements)
    count(each, report_.streams[first_in_report_ + stream_index]);
  throw_if_stopped(lake_.context.stop);
  committer.commit(std::move(replacements), partial_version);
}

void Rewriter::rewrite_filtered(
    const std::function<std::string(const StreamFiles&)>& partial_version_of) {
  std::vector<std::vector<Group>> groups(streams_.size());
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    for (const StoredFile& file : streams_[i].files) {
      if (has_lost_lines(file)) add_to_progress_total(groups[i].emplace_back(1, &file));
    }
  }
  for (std::size_t i = 0; i < streams_.size(); ++i)
    rewrite(streams_[i], groups[i], {}, partial_version_of ? partial_version_of(streams_[i]) : "");
}

void Rewriter::add_to_progress_total(const Group& group) {
  for (const StoredFile* file : group) expected_size_ += file->found().kept_size;
  lake_.context.progress.has_begun = true;
}

void Rewriter::note_progress(const Group& group) {
  Progress& progress = lake_.context.progress;
  for (const StoredFile* file : group) {
    copied_size_ += file->found().kept_size;
    progress.records += file->found().kept_records;
  }
  progress.fraction_done =
      static_cast<double>(copied_size_) / static_cast<double>(expected_size_ + 1);
}

void Rewriter::report_skipped_files() {
  for (const StreamFiles& stream : streams_) {
    for (const StoredFile& file : stream.files) {
      if (!file.skip_reason.empty())
        report_.skipped.push_back({file.front().key, file.skip_reason});
    }
  }
}

Rewriter::Copy Rewriter::copy_lines(const Group& group, CompressorPool& compressors, Codec codec,
                                    std::size_t worker) {
  const ReplayContext& context = lake_.context;
  LineCopier copier(compressors, codec);
  for (const StoredFile* file : group) {
    ChunkReader reader({context.store, file->front(), file->stat}, context.workers.readers[worker],
                       schemas_as_stored_, lake_.scope.time_zone, context.stop);
    copier.read(reader, file->found());
  }
  const std::uint64_t digest = copier.digest();
  return {std::move(copier).seal(Instant{group.back()->range.last}), digest};
}

void Rewriter::stage(Copy copy, Codec codec, std::uint64_t sequence, Committer& committer,
                     RewrittenChunk& entry) {
  entry.name = chunk_name_for(copy.chunk.stream, copy.chunk.range, sequence, codec);
  entry.digest = copy.digest;
  committer.stage(entry.name, [&](ByteSink& file) {
    for (CompressedMember& member : copy.chunk.members) {
      const auto bytes = member.get();
      bytes->copy_to(file);
      entry.size += bytes->size();
    }
  });
}

CompressorPool& Rewriter::compressors_for(Codec codec) {
  // No runs are in memory, so the members of the new chunks can use their budget.
  const Resources& resources = lake_.context.workers.resources;
  const IngestOptions options{
      .codec = codec,
      .workers = resources.memory.workers,
      .buffer_budget = std::max(resources.memory.resident_runs / 4, 4 * mebibyte),
      .temp_dir = resources.temp_dir};
  return compressors_.try_emplace(codec, options).first->second;
}

void Rewriter::count(const Replacement& replacement, StreamReport& report) {
  for (const StoredFile* file : replacement.old_files) {
    --report.untouched_chunks;
    ++report.before.chunks;
    report.before.bytes += file->stat.size;
    report.before.records += file->found().records;
    report.after.records += file->found().kept_records;
  }
  report.after.chunks += replacement.successor.name.empty() ? 0 : 1;
  report.after.bytes += replacement.successor.size;
}

}  // namespace singerlake
