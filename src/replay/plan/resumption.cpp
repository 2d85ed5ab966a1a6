#include "singerlake/replay/plan/resumption.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/schema/merge.hpp"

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

std::string span_text(SecondRange span) {
  if (span.first == span.last) return "at " + to_string(span.earliest());
  return fmt::format("between {} and {}", to_string(span.earliest()),
                     to_string(Instant{span.last}));
}

}  // namespace

Resumption::Resumption(Snapshot& lake, const Scope& scope, State state)
    : lake_(lake), scope_(scope), log_(lake.context.log), state_(std::move(state)) {
  for (const auto& [stream, text] : state_.bookmarks()) {
    const CatalogStream* listed = lake.transform.catalog_entry(stream);
    if (!lake.scope.streams.selects(stream) || (listed != nullptr && listed->is_full_table) ||
        is_one_of(text, {"{}", "null"})) {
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
  const Mark after = bookmark.last_sent;
  const ActivationGuard guard(bookmark.versions, !window.starts_after(after.time));
  const Resume& resume =
      resumes_.emplace(stream, Resume{std::move(bookmark), after, guard}).first->second;
  by_folder_name_.emplace(stream, &resume);
  by_folder_name_.emplace(resume.bookmark.filed_as, &resume);
}

std::optional<Instant> Resumption::done_before(const std::string& stream) const {
  const auto known = resumes_.find(stream);
  return known == resumes_.end() ? std::nullopt : std::optional(known->second.after.time);
}

std::optional<Instant> Resumption::done_before(const StreamFolder& folder) const {
  if (folder.name().empty()) return std::nullopt;
  std::optional<Instant> earliest;
  for (auto [each, end] = by_folder_name_.equal_range(folder.name()); each != end; ++each) {
    earliest = std::min(earliest.value_or(each->second->after.time), each->second->after.time);
  }
  return earliest;
}

bool Resumption::is_rewound(const std::string& stream) const {
  const auto known = resumes_.find(stream);
  return known != resumes_.end() && known->second.rewound_for.has_value();
}

bool Resumption::audit() {
  if (resumes_.empty()) return false;
  const DigestIndex index(lake_.listing, lake_.loader, lake_.survey);
  for (auto& [stream, resume] : resumes_) audit_stream(stream, resume, index);
  return std::ranges::any_of(resumes_,
                             [](const auto& each) { return each.second.rewound_for.has_value(); });
}

void Resumption::audit_stream(const std::string& stream, Resume& resume, const DigestIndex& index) {
  Bookmark& bookmark = resume.bookmark;
  const std::int64_t second = bookmark.last_sent.time.seconds;
  const auto chunks =
      index.chunks_of(stream, bookmark.filed_as, {bookmark.start, Instant{second + 1}});
  bookmark.last_sent.chunk.path =
      present_spelling(bookmark.last_sent.chunk.path, lake_.listing, chunks);
  resume.after = bookmark.last_sent;
  lake_.survey.read_those_starting_at(second, chunks);
  const ChunkDigests digests = index.digests_of(stream, chunks);

  Audit found = singerlake::audit(digests, bookmark, scope_.window);
  if (found.partly_expired) {
    log_.warn(
        fmt::format("some old chunks of stream '{}' have expired; a late chunk that starts {} "
                    "would go unnoticed. If one may have arrived, run once without --state",
                    stream, span_text(*found.partly_expired)));
  }
  if (!found.late) return;

  switch (scope_.late_chunks) {
    case LateChunks::fail:
      throw Error(ErrorKind::late_chunk, describe(stream, found))
          .with_remedy(
              "Set late_chunks: rewind to replay the stream from that time, or late_chunks: skip "
              "to leave out the late records");
    case LateChunks::skip:
      log_.warn(describe(stream, found) + "; its records before the bookmark are skipped");
      return resume.guard.note_gap();
    case LateChunks::rewind:
      rewind(resume, found.late->first, digests);
      resume.rewound_for = std::move(found);
  }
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
  index_ = std::make_unique<DigestIndex>(lake_.listing, lake_.loader, lake_.survey);
  for (const auto& [stream, resume] : resumes_) {
    // A rewound stream keeps its old bookmark until it advances, so a retry would rewind again.
    if (resume.rewound_for) warn_of_rewind(stream, *resume.rewound_for);
    if (resume.rewound_for || !scope_.window.contains(resume.after.time)) continue;

    // Renewing the digests now means that expired or skipped chunks are reported only once, even if
    // the stream has no new record.
    state_.set(stream, to_json(renewed(stream, resume)));
  }
}

std::optional<Bookmark> Resumption::restart_point(const std::string& stream) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  return known == resumes_.end() ? std::nullopt : std::optional(renewed(stream, known->second));
}

Bookmark Resumption::renewed(const std::string& stream, const Resume& resume) const {
  Bookmark bookmark = settings_for(stream);
  bookmark.last_sent = resume.after;
  bookmark.seen = digests_for(stream, bookmark).bands_behind(resume.after);
  bookmark.versions = resume.guard.history();
  return bookmark;
}

StreamCursor Resumption::cursor_for(const std::string& stream) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  const Bookmark settings = settings_for(stream);
  return {settings, digests_for(stream, settings),
          known == resumes_.end() ? std::nullopt : std::optional(known->second.after)};
}

ActivationGuard Resumption::guard_for(const std::string& stream) const {
  ASSERT(index_ != nullptr);
  const auto known = resumes_.find(stream);
  return known == resumes_.end() ? ActivationGuard() : known->second.guard;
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
      versions.insert(versions.end(), surveyed->schemas.begin(), surveyed->schemas.end());
  }
  Json merged = Json::from_checked(R"({"type":"object","properties":{}})");
  std::set<std::size_t> identities;
  for (const SchemaMessage* version : versions) {
    if (version == nullptr || version->stream->name != stream ||
        !identities.insert(version->identity).second)
      continue;
    std::vector<Widening> ignored;
    merged = merge_schemas(merged, version->schema(), ignored);
  }
  return {merged, Json()};
}

void Resumption::warn_of_rewind(const std::string& stream, const Audit& found) const {
  bool is_keyless = false;
  for (const std::size_t index : index_->chunks_of(stream, "", scope_.window)) {
    const SurveyedChunk* surveyed = lake_.survey.find(index);
    if (surveyed == nullptr) continue;
    is_keyless |= std::ranges::any_of(surveyed->schemas, [&](const SchemaMessage* version) {
      return version->stream->name == stream && lake_.transform.keys_of(*version).empty();
    });
  }
  log_.warn(describe(stream, found) + "; replaying the stream again from there" +
            (is_keyless ? ". It has no key, so rows will repeat in the target" : ""));
}

std::string Resumption::describe(const std::string& stream, const Audit& found) const {
  std::vector<std::string> paths;
  paths.reserve(found.late_chunks.size());
  for (const Chunk* chunk : found.late_chunks) paths.push_back(chunk->path);
  std::ranges::sort(paths);
  return fmt::format("stream '{}' has a late or changed chunk behind its bookmark, starting {}{}",
                     stream, span_text(found.late.value_or(SecondRange())),
                     paths.empty() ? "" : " (" + list_for_people(paths) + ")");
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
  return index_->digests_of(stream, index_->chunks_of(stream, settings.filed_as, scope_.window));
}

}  // namespace singerlake
