#include "singerlake/replay/plan/resumption.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/schema/merged_schema.hpp"

namespace singerlake {
namespace {

void check_settings_match(const Bookmark& stored, const Bookmark& current) {
  const auto check = [](std::string_view setting, const auto& then, const auto& now) {
    if (then == now) return;
    throw Error(ErrorKind::usage,
                fmt::format("was written with {} {}, but this run has {}", setting, then, now));
  };
  // A lake that was copied out of its raw/<tap_id>/ folder has no tap_id to compare.
  if (!stored.tap_id.empty() && !current.tap_id.empty())
    check("tap_id", stored.tap_id, current.tap_id);
  check("shard", to_string(stored.shard), to_string(current.shard));
  check("timezone", stored.time_zone, current.time_zone);
  check("trust_file_names", stored.trust_file_names, current.trust_file_names);
}

// Returns the bookmark's chunk path as the current listing spells it. If a stream's folder is moved
// out of raw/<tap_id>/ and given as the lake, its paths lose their leading folders. So the same
// chunk's path may now be longer or shorter than the one in the bookmark.
std::string present_spelling(const std::string& path, const Listing& listing,
                             const std::vector<std::size_t>& chunks) {
  const auto is_tail = [](std::string_view whole, std::string_view tail) {
    return whole.size() > tail.size() && whole.ends_with(tail) &&
           whole[whole.size() - tail.size() - 1] == '/';
  };
  const std::string* spelling = &path;
  for (const std::size_t index : chunks) {
    const std::string& listed = listing.chunks[index].path;
    if (listed == path) return path;
    if (is_tail(listed, path) || is_tail(path, listed)) spelling = &listed;
  }
  return *spelling;
}

Mark just_before(std::int64_t second) {
  return {.time = {second}, .chunk = {.range = {Instant::first_second, Instant::first_second}}};
}

// Returns `window`, with its end moved past `mark` if it is not already. A bookmark covers all the
// chunks behind it, even in a run whose end_date is earlier.
Window reaching(Window window, const Mark& mark) {
  if (window.end) window.end = std::max(*window.end, Instant{mark.time.seconds + 1});
  return window;
}

ChunkSet chunks_in(const ChunkDigests::Items& items) {
  ChunkSet chunks;
  for (const auto* item : items) chunks.insert(item->chunk);
  return chunks;
}

// Returns the place that an interrupted append had reached, with its chunk's path filled in.
Mark place_of(const AppendProgress& progress, const ChunkSet& chunks) {
  Mark mark = progress.last_sent;
  for (const Chunk* chunk : chunks) {
    if (digest_of_name({.path = chunk->path}) == progress.chunk_digest)
      mark.chunk.path = chunk->path;
  }
  return mark;
}

}  // namespace

Resumption::Resumption(Snapshot& lake, const Scope& scope, State state,
                       const DrainedStreams* drained)
    : lake_(lake),
      scope_(scope),
      log_(lake.context.log),
      state_(std::move(state)),
      drained_(drained) {
  for (const FolderHistory& folder : lake.listing.histories) {
    const History& history = *folder.stored.history;
    if (!history.partial_version.empty())
      partial_versions_[history.stream] = history.partial_version;
  }
  for (const auto& [stream, text] : state_.bookmarks()) {
    if (!lake.scope.streams.selects(stream) || is_one_of(text, {"{}", "null"}) ||
        (drained == nullptr && lake.transform.is_full_table(stream))) {
      continue;
    }
    try {
      Bookmark bookmark = bookmark_from(Json::from_checked(text));
      check_settings_match(bookmark, settings_for(stream));
      adopt(stream, std::move(bookmark));
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("the bookmark of stream '{}' {}", stream, error.what()))
          .with_remedy(
              "To replay it from the start, leave out --state (in Meltano, use --full-refresh)");
    }
  }
}

void Resumption::adopt(const std::string& stream, Bookmark bookmark) {
  const Window& window = scope_.window;
  if (bookmark.start && (!window.start || *window.start < *bookmark.start)) {
    log_.warn(
        fmt::format("start_date is earlier than when stream '{}' was last replayed, so the stream "
                    "is replayed again from the new start_date",
                    stream));
    return;
  }
  // If start_date has moved later, earlier runs may well have sent the data before it. The guard
  // must not treat that data as newly missing.
  if (bookmark.start != window.start) bookmark.versions.start_is_whole = false;
  // The bookmark holds parts of schemas, and may be older than the mask.
  if (const Mask* mask = lake_.transform.mask_of(stream)) bookmark.dropped.apply(*mask);
  const Mark after = bookmark.last_sent;
  const ActivationGuard guard(bookmark.versions, !window.starts_after(after.time));
  const Resume& resume =
      resumes_.emplace(stream, Resume{std::move(bookmark), after, guard}).first->second;
  by_folder_name_.emplace(stream, &resume);
  by_folder_name_.emplace(resume.bookmark.filed_as, &resume);
}

Instant Resumption::Resume::done_before() const {
  return is_drained ? Instant{Instant::last_second + 1} : after.time;
}

std::optional<Instant> Resumption::done_before(const std::string& stream) const {
  const auto known = resumes_.find(stream);
  return known == resumes_.end() ? std::nullopt : std::optional(known->second.done_before());
}

std::optional<Instant> Resumption::done_before(const StreamFolder& folder) const {
  if (folder.name().empty()) return std::nullopt;
  std::optional<Instant> earliest;
  for (auto [each, end] = by_folder_name_.equal_range(folder.name()); each != end; ++each) {
    const Instant time = each->second->done_before();
    earliest = std::min(earliest.value_or(time), time);
  }
  return earliest;
}

std::optional<Instant> Resumption::done_before(const Chunk& chunk,
                                               std::optional<Instant> of_others) const {
  const auto known = appended_.find(&chunk);
  return known == appended_.end() ? of_others : std::min(known->second, of_others);
}

bool Resumption::is_rewound(const std::string& stream) const {
  const auto known = resumes_.find(stream);
  return known != resumes_.end() && known->second.rewound_for.has_value();
}

bool Resumption::can_audit() {
  const auto is_whole = [this](std::size_t index) {
    return lake_.listing.chunks[index].is_whole_rewrite();
  };
  if (resumes_.empty() || std::ranges::none_of(lake_.listing.chunks, &Chunk::is_whole_rewrite))
    return true;
  const DigestIndex index(lake_.listing, lake_.loader, lake_.survey, originals_);
  for (auto& [stream, resume] : resumes_) {
    const Bookmark& bookmark = resume.bookmark;
    const auto chunks = index.chunks_of(stream, bookmark.filed_as, audit_window(resume));
    if (!needs_audit(stream, resume, index) || std::ranges::none_of(chunks, is_whole)) continue;
    const auto reaches_bookmark = [&](std::size_t chunk) {
      return is_whole(chunk) &&
             lake_.listing.chunks[chunk].named_range.value_or(SecondRange()).last >=
                 resume.after.time.seconds;
    };
    if (bookmark.appending || std::ranges::any_of(chunks, reaches_bookmark)) return false;
    lake_.survey.read_those_starting_at(resume.after.time.seconds, chunks);
    resume.is_unchanged =
        index.digests_of(stream, chunks, audit_window(resume)).bands_behind(resume.after) ==
        bookmark.seen;
    if (!resume.is_unchanged) return false;
  }
  return true;
}

bool Resumption::audit() {
  if (resumes_.empty()) return false;
  const DigestIndex index(lake_.listing, lake_.loader, lake_.survey, originals_);
  for (auto& [stream, resume] : resumes_) audit_stream(stream, resume, index);
  return std::ranges::any_of(resumes_, [](const auto& each) {
    return each.second.rewound_for || each.second.append || each.second.is_drained;
  });
}

Window Resumption::audit_window(const Resume& resume) const {
  return reaching({resume.bookmark.start, scope_.window.end}, resume.bookmark.last_sent);
}

bool Resumption::needs_audit(const std::string& stream, Resume& resume, const DigestIndex& index) {
  if (scope_.window.starts_after(resume.after.time)) return false;
  resume.is_drained = drained_ != nullptr && drained_->contains(stream) &&
                      drained_->at(stream) == index.checksum_of(index.chunks_of(
                                                  stream, resume.bookmark.filed_as, scope_.window));
  return !resume.is_drained;
}

void Resumption::audit_stream(const std::string& stream, Resume& resume, const DigestIndex& index) {
  if (!needs_audit(stream, resume, index)) return;
  Bookmark& bookmark = resume.bookmark;
  Mark& mark = bookmark.last_sent;
  const auto chunks = index.chunks_of(stream, bookmark.filed_as, audit_window(resume));
  mark.chunk.path = present_spelling(mark.chunk.path, lake_.listing, chunks);
  resume.after = mark;
  resume.has_no_chunk = chunks.empty();
  if (resume.is_unchanged) return check_for_expiry(stream, resume, chunks, {});
  lake_.survey.read_those_starting_at(mark.time.seconds, chunks);
  const ChunkDigests digests = index.digests_of(stream, chunks, audit_window(resume));

  const Audit found = singerlake::audit(digests, bookmark);
  if (found.unchecked && !scope_.window.starts_after(found.unchecked->latest())) {
    log_.warn(fmt::format(
        "some old chunks of stream '{}' have expired, and {}, so a late chunk that starts {} would "
        "go unnoticed. If one may have arrived, run once without --state",
        stream,
        bookmark.arrivals ? "the others have new modification times"
                          : "its bookmark is from an earlier release",
        span_text(*found.unchecked)));
  }
  handle_late(stream, resume, found, digests);
  check_for_expiry(stream, resume, chunks, chunks_in(found.late));
  if (!found.is_all_gone || (chunks.empty() && bookmark.versions.next_is_partial)) return;
  log_.warn(fmt::format(
      "every chunk that the bookmark of stream '{}' has seen is gone, so chunks may also have been "
      "deleted before they were read. The next table version, if there is one, counts as "
      "incomplete. Keep chunks for longer, or replay more often",
      stream));
  resume.guard.note_expiry();
}

void Resumption::check_for_expiry(const std::string& stream, Resume& resume,
                                  const std::vector<std::size_t>& chunks, const ChunkSet& late) {
  std::optional<Instant> latest;
  for (const std::size_t index : chunks) {
    const Chunk& chunk = lake_.listing.chunks[index];
    const Removal* removal = chunk.removal();
    if (removal == nullptr || !removal->last_expired) continue;
    const LinePlace& expired = *removal->last_expired;
    if (late.contains(&chunk) || mark_of(expired, chunk) > resume.bookmark.last_sent)
      latest = std::max(latest.value_or(expired.time), expired.time);
  }
  if (!latest) return;
  log_.warn(fmt::format(
      "stream '{}' is behind an expiry: records up to {} expired before this consumer had read "
      "them. Give its state to `singerlake expire` with --state to prevent that",
      stream, to_string(*latest)));
  if (partial_versions_.contains(stream)) resume.guard.mark_partial(partial_versions_.at(stream));
}

void Resumption::handle_late(const std::string& stream, Resume& resume, const Audit& found,
                             const ChunkDigests& digests) {
  std::optional<Lateness> late = Lateness::of(found, scope_.window);
  if (!late) return;
  switch (scope_.late_chunks) {
    case LateChunks::fail:
      throw Error(ErrorKind::late_chunk, late->describe(stream))
          .with_remedy(
              "Set late_chunks: auto to send the late records, or late_chunks: skip to leave them "
              "out");
    case LateChunks::skip:
      log_.warn(late->describe(stream) + "; its records before the bookmark are skipped");
      return resume.guard.note_gap();
    case LateChunks::automatic:
      if (has_key(stream, found, digests)) break;
      [[fallthrough]];
    case LateChunks::append:
    case LateChunks::append_or_fail:
      if (found.doubt == Audit::Doubt::none && plan_append(resume, found))
        return log_.info(late->describe(stream) + "; appending the late records");
      if (scope_.late_chunks != LateChunks::append_or_fail) break;
      throw Error(ErrorKind::late_chunk,
                  late->describe(stream) + "; some records would have to be sent twice")
          .with_remedy("Load a new destination from the start");
    case LateChunks::rewind:
      break;
  }
  rewind(resume, late->starts.first, digests);
  resume.rewound_for = std::move(late);
}

bool Resumption::has_key(const std::string& stream, const Audit& found,
                         const ChunkDigests& digests) const {
  const auto newest = std::find_if(digests.items().rbegin(), digests.items().rend(),
                                   [](const auto& item) { return item.chunk->has_file(); });
  std::vector samples{found.late.front()->chunk};
  if (newest != digests.items().rend()) samples.push_back(newest->chunk);
  const auto is_keyed = [&](const SchemaMessage* version) {
    return !lake_.transform.keys_of(*version).empty();
  };
  return std::ranges::any_of(samples, [&](const Chunk* chunk) {
    const std::size_t index = chunk - lake_.listing.chunks.data();
    const SurveyedChunk* surveyed = lake_.survey.find(index);
    if (surveyed != nullptr && !surveyed->schemas.empty())
      return std::ranges::any_of(surveyed->schemas_of(stream), is_keyed);
    const SchemaMessage* header = lake_.survey.peek({&index, 1}).front();
    return header != nullptr && header->stream->name == stream && is_keyed(header);
  });
}

// Returns false if end_date keeps an interrupted append from ending, while other chunks wait for
// it.
bool Resumption::plan_append(Resume& resume, const Audit& found) {
  Append append;
  ChunkDigests::Items items = found.late;
  if (const auto& progress = resume.bookmark.appending; progress && !found.begun.empty()) {
    const ChunkSet begun = chunks_in(found.begun);
    append.sent_through = place_of(*progress, begun);
    // A chunk that starts after the place that was reached can simply join the others.
    const bool can_all_join = std::ranges::all_of(items, [&](const auto* item) {
      return begun.contains(item->chunk) || item->range.first > progress->last_sent.time.seconds;
    });
    if (!can_all_join && scope_.window.ends_by(resume.after.time)) return false;
    if (!can_all_join) items = found.begun;
  }
  append.chunks = chunks_in(items);
  append.progress.chunks = sum_of(items);
  append.progress.arrivals = arrivals_of(items);

  const auto done = append.sent_through ? std::optional(append.sent_through->time) : std::nullopt;
  for (const Chunk* chunk : chunks_in(found.late)) {
    // Deferred chunks are planned too, so that the SCHEMA of this pass already fits them.
    const bool is_deferred = !append.chunks.contains(chunk);
    if (is_deferred) append.deferred.insert(chunk);
    const auto own = is_deferred ? std::nullopt : done;
    auto& known = appended_.emplace(chunk, own).first->second;
    known = std::min(known, own);
  }
  resume.append = std::move(append);
  return true;
}

// This replaces the stream's guard. A stream that rewinds to its first chunk, or to before
// start_date, starts afresh, and the guard must then check again whether start_date falls inside a
// table version.
void Resumption::rewind(Resume& resume, std::int64_t second, const ChunkDigests& digests) const {
  resume.after = just_before(second);
  const bool continues = digests.items().front().range.first < second &&
                         !scope_.window.starts_after(resume.after.time);
  resume.guard = ActivationGuard(resume.bookmark.versions, continues);
}

void Resumption::settle() {
  index_ = std::make_unique<DigestIndex>(lake_.listing, lake_.loader, lake_.survey, originals_);
  for (auto& [stream, resume] : resumes_) {
    if (resume.rewound_for) warn_of_rewind(stream, *resume.rewound_for);
    renew(stream, resume);
    if (resume.renewed) state_.set(stream, to_json(*resume.renewed));
  }
}

void Resumption::renew(const std::string& stream, Resume& resume) const {
  const bool is_in_window = scope_.window.contains(resume.after.time);
  if (resume.rewound_for || resume.is_drained || (!is_in_window && !resume.append)) return;
  ChunkSet unseen = resume.append ? resume.append->chunks : ChunkSet();
  if (resume.append) unseen.insert(resume.append->deferred.begin(), resume.append->deferred.end());
  Bookmark& bookmark = resume.renewed.emplace(bookmark_at(stream, resume, unseen));
  if (resume.has_no_chunk) {
    // The folder may only be away for a while, and its chunks must not count as late on its return.
    bookmark.seen = resume.bookmark.seen;
    bookmark.arrivals = resume.bookmark.arrivals;
    bookmark.appending = resume.bookmark.appending;
  }
  if (!resume.append) return;
  Append& append = *resume.append;
  if (is_in_window) append.afterwards = bookmark_at(stream, resume, append.deferred);
  if (append.sent_through && resume.bookmark.appending) {
    bookmark.appending = resume.bookmark.appending;
    bookmark.appending->chunks = append.progress.chunks;
    bookmark.appending->arrivals = append.progress.arrivals;
  }
}

std::optional<Bookmark> Resumption::restart_point(const std::string& stream,
                                                  const ChunkSet& unseen) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  if (known == resumes_.end()) return std::nullopt;
  return bookmark_at(stream, known->second, unseen);
}

Bookmark Resumption::bookmark_at(const std::string& stream, const Resume& resume,
                                 const ChunkSet& unseen) const {
  Bookmark bookmark = settings_for(stream);
  ChunkDigests digests = digests_for(stream, bookmark);
  if (!unseen.empty()) digests = digests.without(unseen, resume.after);
  bookmark.last_sent = resume.after;
  bookmark.seen = digests.bands_behind(resume.after);
  bookmark.arrivals = digests.arrivals();
  bookmark.versions = resume.guard.history();
  return bookmark;
}

StreamStart Resumption::start_of(const std::string& stream) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  if (known == resumes_.end()) return {settings_for(stream)};
  const Resume& resume = known->second;
  return {resume.renewed ? *resume.renewed : settings_for(stream), resume.renewed.has_value(),
          resume.after, resume.append};
}

StreamCursor Resumption::cursor_for(const std::string& stream) const {
  StreamStart start = start_of(stream);
  ChunkDigests digests = digests_for(stream, start.bookmark);
  return {std::move(start), std::move(digests)};
}

DrainedStreams Resumption::drained_streams(const State& state) const {
  ASSERT(index_ != nullptr);
  DrainedStreams drained;
  for (const auto& [stream, bookmark] : state.bookmarks()) {
    const auto known = resumes_.find(stream);
    if (!scope_.streams.selects(stream) ||
        (known != resumes_.end() && known->second.has_deferred_chunks()))
      continue;
    drained[stream] = index_->checksum_of(
        index_->chunks_of(stream, settings_for(stream).filed_as, scope_.window));
  }
  return drained;
}

ActivationGuard Resumption::guard_for(const std::string& stream) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  if (known != resumes_.end()) return known->second.guard;
  ActivationGuard guard;
  if (partial_versions_.contains(stream)) guard.mark_partial(partial_versions_.at(stream));
  return guard;
}

DroppedProperties Resumption::dropped_before(const std::string& stream) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  if (known == resumes_.end()) return {};
  const Bookmark& bookmark = known->second.bookmark;
  if (!bookmark.dropped.is_unlisted()) return bookmark.dropped;

  std::vector<std::size_t> chunks = index_->chunks_of(
      stream, bookmark.filed_as, {bookmark.start, Instant{bookmark.last_sent.time.seconds + 1}});
  std::ranges::sort(chunks, {},
                    [&](std::size_t index) { return lake_.listing.chunks[index].named_range; });
  std::vector<const SchemaMessage*> versions = lake_.survey.peek(chunks);
  for (const std::size_t index : chunks) {
    if (const SurveyedChunk* surveyed = lake_.survey.find(index))
      std::ranges::copy(surveyed->schemas_of(stream), std::back_inserter(versions));
  }
  MergedSchema merged(Json::from_checked(R"({"type":"object","properties":{}})"));
  std::set<std::size_t> identities;
  for (const SchemaMessage* version : versions) {
    if (version == nullptr || version->stream->name != stream ||
        !identities.insert(version->identity).second)
      continue;
    merged.add(version->schema());
  }
  return {merged.schema(), Json()};
}

void Resumption::warn_of_rewind(const std::string& stream, const Lateness& found) const {
  bool is_keyless = false;
  for (const std::size_t index : index_->chunks_of(stream, "", scope_.window)) {
    const SurveyedChunk* surveyed = lake_.survey.find(index);
    if (surveyed == nullptr) continue;
    is_keyless |= std::ranges::any_of(
        surveyed->schemas_of(stream),
        [&](const SchemaMessage* version) { return lake_.transform.keys_of(*version).empty(); });
  }
  log_.warn(found.describe(stream) + "; replaying the stream again from there" +
            (is_keyless ? ". It has no key, so rows will repeat in the target" : ""));
}

Bookmark Resumption::settings_for(const std::string& stream) const {
  Bookmark settings{.tap_id = lake_.listing.tap_id,
                    .shard = scope_.shard,
                    .time_zone = scope_.time_zone.name(),
                    .trust_file_names = scope_.trust_file_names,
                    .start = scope_.window.start};
  if (index_) settings.filed_as = index_->other_folder_of(stream);
  if (const auto known = resumes_.find(stream); known != resumes_.end()) {
    settings.dropped = known->second.bookmark.dropped;
    // The old values are kept, because this run may not have opened a chunk that shows them.
    if (settings.tap_id.empty()) settings.tap_id = known->second.bookmark.tap_id;
    if (!known->second.bookmark.filed_as.empty())
      settings.filed_as = known->second.bookmark.filed_as;
  }
  return settings;
}

ChunkDigests Resumption::digests_for(const std::string& stream, const Bookmark& settings) const {
  const auto known = resumes_.find(stream);
  const Window window =
      known == resumes_.end() ? scope_.window : reaching(scope_.window, known->second.after);
  return index_->digests_of(stream, index_->chunks_of(stream, settings.filed_as, window), window);
}

}  // namespace singerlake
