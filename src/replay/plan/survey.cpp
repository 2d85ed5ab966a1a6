#include "singerlake/replay/plan/survey.hpp"

#include <algorithm>

#include "singerlake/base/size.hpp"

namespace singerlake {
namespace {

// Up to this size, reading a header costs about as much as reading the whole chunk.
constexpr std::uint64_t small_chunk_size = 64 * kibibyte;

// Returns the result of `reading`, or an empty result if the file's content is faulty.
auto unless_faulty(const auto& reading) -> decltype(reading()) {
  try {
    return reading();
  } catch (const Error& error) {
    if (!error.is_about_content()) throw;
    return decltype(reading())();
  }
}

}  // namespace

std::span<const SchemaMessage* const> SurveyedChunk::schemas_of(std::string_view stream) const {
  if (is_ranged)
    return std::span(schemas).first(
        !schemas.empty() && schemas.front()->stream->name == stream ? 1 : 0);
  ASSERT(loaded);
  const StreamContents* found = loaded->contents.find(stream);
  if (found == nullptr) return {};
  return found->schemas;
}

Survey::Survey(const Listing& listing, ChunkLoader& loader, Workers& workers, Progress& progress,
               SurveyRequest request)
    : listing_(listing),
      loader_(loader),
      pool_(workers.pool),
      memory_(workers.memory),
      progress_(progress),
      request_(std::move(request)),
      surveyed_(listing.chunks.size()),
      stats_(listing.chunks.size()) {}

void Survey::examine(std::span<const std::size_t> chunk_indexes) {
  std::vector<std::size_t> fresh;
  for (const std::size_t index : chunk_indexes) {
    if (!surveyed_[index] && listing_.chunks[index].has_file()) fresh.push_back(index);
  }
  // The earliest chunks go first, because only the first ones to be read can stay in memory.
  std::ranges::sort(fresh, {}, [&](std::size_t index) {
    return std::tie(listing_.chunks[index].named_range, listing_.chunks[index].key);
  });

  stat(fresh);
  const std::vector<Indexes> files = by_file(fresh);
  progress_.chunks_to_survey += files.size();
  for (const Indexes& file : files) {
    const Chunk& chunk = listing_.chunks[file.front()];
    const bool is_read_whole = !loader_.trusted_range(chunk) || is_small(file.front());
    if (is_opened(chunk)) loader_.prefetch(chunk, is_read_whole ? Reading::whole : Reading::header);
  }
  pool_.for_each_index(files.size(), [&](std::size_t i, std::size_t worker) {
    examine_file(files[i], worker);
    ++progress_.chunks_surveyed;
  });
}

std::vector<const SchemaMessage*> Survey::peek(std::span<const std::size_t> chunk_indexes) {
  const auto chunk_at = [&](std::size_t i) -> const Chunk& {
    return listing_.chunks[chunk_indexes[i]];
  };
  auto files = group_by_file(chunk_indexes.size(), chunk_at);
  std::erase_if(files, [&](const Indexes& file) { return !chunk_at(file.front()).has_file(); });
  for (const Indexes& file : files) loader_.prefetch(chunk_at(file.front()), Reading::header);
  std::vector<const SchemaMessage*> headers(chunk_indexes.size());
  pool_.for_each_index(files.size(), [&](std::size_t file, std::size_t worker) {
    const SchemaMessage* header = header_of(chunk_indexes[files[file].front()], worker);
    for (const std::size_t i : files[file]) headers[i] = header;
  });
  return headers;
}

void Survey::read_those_starting_at(std::int64_t second,
                                    std::span<const std::size_t> chunk_indexes) {
  std::vector<std::size_t> starting;
  for (const std::size_t index : chunk_indexes) {
    const auto range = find(index) != nullptr ? find(index)->order.range
                                              : loader_.trusted_range(listing_.chunks[index]);
    if (range && range->first == second) starting.push_back(index);
  }
  examine(starting);
  read_whole(starting);
}

void Survey::read_whole(std::span<const std::size_t> chunk_indexes) {
  Indexes unread;
  for (const std::size_t index : chunk_indexes) {
    if (find(index) != nullptr && !find(index)->loaded) unread.push_back(index);
  }
  const std::vector<Indexes> files = by_file(unread);
  for (const Indexes& file : files) loader_.prefetch(listing_.chunks[file.front()], Reading::whole);
  progress_.chunks_to_survey += files.size();
  pool_.for_each_index(files.size(), [&](std::size_t i, std::size_t worker) {
    load_if_sound(files[i], worker);
    ++progress_.chunks_surveyed;
  });
}

void Survey::stat(std::span<const std::size_t> chunk_indexes) {
  Indexes unknown;
  for (const std::size_t index : chunk_indexes) {
    const Chunk& chunk = listing_.chunks[index];
    if (chunk.original != nullptr) learn_stat(index);
    if (!stats_[index] && chunk.has_file()) unknown.push_back(index);
  }
  if (unknown.empty()) return;
  pool_.for_each_index(unknown.size(),
                       [&](std::size_t i, std::size_t /*worker*/) { learn_stat(unknown[i]); });
}

bool Survey::is_opened(const Chunk& chunk) const {
  return request_.reads_headers || !loader_.trusted_range(chunk) ||
         listing_.folders[chunk.folder_index].name().empty();
}

const FileStat& Survey::learn_stat(std::size_t chunk_index) {
  auto& stat = stats_[chunk_index];
  return stat ? *stat : stat.emplace(loader_.stat(listing_.chunks[chunk_index]));
}

bool Survey::is_small(std::size_t chunk_index) const {
  return listing_.chunks[chunk_index].rewritten == nullptr &&
         stat_of(chunk_index).size <= small_chunk_size;
}

std::vector<Survey::Indexes> Survey::by_file(std::span<const std::size_t> chunk_indexes) const {
  auto files = group_by_file(chunk_indexes.size(), [&](std::size_t i) -> const Chunk& {
    return listing_.chunks[chunk_indexes[i]];
  });
  for (Indexes& file : files) {
    for (std::size_t& each : file) each = chunk_indexes[each];
  }
  return files;
}

void Survey::load(const Indexes& file, std::size_t worker) {
  std::vector<const Chunk*> chunks;
  for (const std::size_t index : file) chunks.push_back(&listing_.chunks[index]);
  auto loaded = loader_.load(chunks, stat_of(file.front()), request_.load, worker);
  for (std::size_t i = 0; i < file.size(); ++i) find(file[i])->loaded = std::move(loaded[i]);
}

void Survey::load_if_sound(const Indexes& file, std::size_t worker) {
  unless_faulty([&] { load(file, worker); });
}

const SchemaMessage* Survey::header_of(std::size_t chunk_index, std::size_t worker) {
  return unless_faulty([&] {
    return loader_.reader_for(listing_.chunks[chunk_index], learn_stat(chunk_index), worker)
        .read_header();
  });
}

void Survey::examine_file(const Indexes& file, std::size_t worker) {
  Indexes ranged;
  Indexes unranged;
  for (const std::size_t index : file) {
    const Chunk& chunk = listing_.chunks[index];
    const auto range = loader_.trusted_range(chunk);
    surveyed_[index] = std::make_unique<SurveyedChunk>(
        SurveyedChunk{&chunk,
                      stat_of(index),
                      range.has_value(),
                      {range.value_or(SecondRange()), chunk.sequence, chunk.path}});
    (range ? ranged : unranged).push_back(index);
  }

  if (!unranged.empty()) load(unranged, worker);
  for (const std::size_t index : unranged) {
    SurveyedChunk& result = *find(index);
    ASSERT(result.loaded.has_value());
    const ChunkContents& contents = result.loaded->contents;
    result.order.range = contents.range;
    for (const StreamContents& stream : contents.streams)
      result.schemas.insert(result.schemas.end(), stream.schemas.begin(), stream.schemas.end());
  }

  if (ranged.empty() || !is_opened(listing_.chunks[ranged.front()])) return;
  if (is_small(ranged.front()) && request_.load.product == LoadRequest::Product::runs &&
      memory_.has_speculative_room())
    load_if_sound(ranged, worker);
  const auto& loaded = find(ranged.front())->loaded;
  const SchemaMessage* header = loaded && !loaded->contents.faults
                                    ? loaded->contents.header
                                    : header_of(ranged.front(), worker);
  if (header == nullptr) return;
  for (const std::size_t index : ranged) find(index)->schemas.push_back(header);
}

}  // namespace singerlake
