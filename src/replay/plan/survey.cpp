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
    return {};
  }
}

}  // namespace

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
    if (!surveyed_[index]) fresh.push_back(index);
  }
  // The earliest chunks go first, because only the first ones to be read can stay in memory.
  std::ranges::sort(fresh, {}, [&](std::size_t index) {
    return std::tie(listing_.chunks[index].named_range, listing_.chunks[index].key);
  });

  progress_.chunks_to_survey += fresh.size();
  stat(fresh);
  for (const std::size_t index : fresh) {
    const Chunk& chunk = listing_.chunks[index];
    const bool is_read_whole =
        !loader_.trusted_range(chunk) || stat_of(index).size <= small_chunk_size;
    if (is_opened(chunk)) loader_.prefetch(chunk, is_read_whole ? Reading::whole : Reading::header);
  }
  pool_.for_each_index(fresh.size(), [&](std::size_t i, std::size_t worker) {
    surveyed_[fresh[i]] = std::make_unique<SurveyedChunk>(examine_one(fresh[i], worker));
    ++progress_.chunks_surveyed;
  });
}

std::vector<const SchemaMessage*> Survey::peek(std::span<const std::size_t> chunk_indexes) {
  for (const std::size_t index : chunk_indexes)
    loader_.prefetch(listing_.chunks[index], Reading::header);
  std::vector<const SchemaMessage*> headers(chunk_indexes.size());
  pool_.for_each_index(headers.size(), [&](std::size_t i, std::size_t worker) {
    const Chunk& chunk = listing_.chunks[chunk_indexes[i]];
    headers[i] = unless_faulty([&] {
      return loader_.reader_for(chunk, learn_stat(chunk_indexes[i]), worker).read_header();
    });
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
  std::vector<SurveyedChunk*> unread;
  for (const std::size_t index : chunk_indexes) {
    SurveyedChunk* surveyed = find(index);
    if (surveyed != nullptr && !surveyed->loaded) unread.push_back(surveyed);
  }
  for (const SurveyedChunk* surveyed : unread) loader_.prefetch(*surveyed->chunk, Reading::whole);
  progress_.chunks_to_survey += unread.size();
  pool_.for_each_index(unread.size(), [&](std::size_t i, std::size_t worker) {
    unread[i]->loaded = load_if_sound(*unread[i], worker);
    ++progress_.chunks_surveyed;
  });
}

void Survey::stat(std::span<const std::size_t> chunk_indexes) {
  const auto is_known = [&](std::size_t index) { return stats_[index].has_value(); };
  if (std::ranges::all_of(chunk_indexes, is_known)) return;
  pool_.for_each_index(chunk_indexes.size(), [&](std::size_t i, std::size_t /*worker*/) {
    learn_stat(chunk_indexes[i]);
  });
}

bool Survey::is_opened(const Chunk& chunk) const {
  return request_.reads_headers || !loader_.trusted_range(chunk) ||
         listing_.folders[chunk.folder_index].name().empty();
}

const FileStat& Survey::learn_stat(std::size_t chunk_index) {
  auto& stat = stats_[chunk_index];
  return stat ? *stat : stat.emplace(loader_.stat(listing_.chunks[chunk_index]));
}

std::optional<LoadedChunk> Survey::load_if_sound(const SurveyedChunk& surveyed,
                                                 std::size_t worker) {
  return unless_faulty([&] {
    return std::optional(loader_.load(*surveyed.chunk, surveyed.stat, request_.load, worker));
  });
}

SurveyedChunk Survey::examine_one(std::size_t chunk_index, std::size_t worker) {
  const Chunk& chunk = listing_.chunks[chunk_index];
  const auto named_range = loader_.trusted_range(chunk);
  SurveyedChunk result{&chunk, learn_stat(chunk_index), named_range.has_value()};

  if (!named_range) {
    const ChunkContents& contents =
        result.loaded.emplace(loader_.load(chunk, result.stat, request_.load, worker)).contents;
    result.order = {contents.range, chunk.sequence, chunk.path};
    for (const StreamContents& stream : contents.streams) {
      result.schemas.insert(result.schemas.end(), stream.schemas.begin(), stream.schemas.end());
    }
    return result;
  }

  result.order = {*named_range, chunk.sequence, chunk.path};
  if (!is_opened(chunk)) return result;
  if (result.stat.size <= small_chunk_size && request_.load.product == LoadRequest::Product::runs &&
      memory_.has_speculative_room()) {
    result.loaded = load_if_sound(result, worker);
  }
  const SchemaMessage* header =
      result.loaded && !result.loaded->contents.faults
          ? result.loaded->contents.header
          : unless_faulty(
                [&] { return loader_.reader_for(chunk, result.stat, worker).read_header(); });
  if (header != nullptr) result.schemas.push_back(header);
  return result;
}

}  // namespace singerlake
