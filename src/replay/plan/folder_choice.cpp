#include "singerlake/replay/plan/folder_choice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

ShelfChoice::ShelfChoice(LakeSession& lake, const ReplayOptions& options)
    : lake_(lake), listing_(lake.listing), options_(options), peeked_(listing_.shelves.size()) {
  for (const Shelf& shelf : listing_.shelves) wanted_.push_back(lake.filter.may_select(shelf));
  const auto names = shelf_names();
  peek_at_shelves(every_request_is_located() ? lake.filter.respellings_among(names) : names);
  if (!every_request_is_located()) wanted_.assign(wanted_.size(), true);
}

std::set<std::string> ShelfChoice::shelf_names() const {
  std::set<std::string> names;
  for (const Shelf& shelf : listing_.shelves) names.insert({shelf.folder, shelf.file_prefix});
  return names;
}

bool ShelfChoice::every_request_is_located() const {
  std::set<std::string> names = shelf_names();
  names.erase("");
  for (const Stream* stream : peeked_) {
    if (stream != nullptr) names.insert(stream->name);
  }
  return lake_.filter.finds_every_request_in(names);
}

void ShelfChoice::peek_at_shelves(const std::set<std::string>& names) {
  if (names.empty()) return;
  // Of each shelf the newest chunk, and one in the window if it has any.
  const auto merit = [&](std::size_t index) {
    const Chunk& chunk = listing_.chunks[index];
    const auto& range = chunk.named_range;
    return std::tuple(!range || options_.window.overlaps(range->earliest(), range->latest()), range,
                      std::string_view(chunk.key));
  };
  std::vector<std::size_t> samples(listing_.shelves.size());
  for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
    const std::size_t shelf = listing_.chunks[i].shelf;
    std::size_t& best = samples[shelf];
    if (listing_.chunks[best].shelf != shelf || merit(best) < merit(i)) best = i;
  }

  std::erase_if(samples, [&](std::size_t index) {
    return !names.contains(listing_.shelves[listing_.chunks[index].shelf].name());
  });
  const auto headers = lake_.survey.peek(samples);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t shelf = listing_.chunks[samples[i]].shelf;
    if (headers[i] != nullptr) peeked_[shelf] = headers[i]->stream;
    // A shelf that is not named for its stream may hold others too, so its chunks must be asked.
    if (peeked_[shelf] == nullptr || !listing_.shelves[shelf].is_named(peeked_[shelf]->name)) {
      wanted_[shelf] = true;
    }
  }
}

std::set<std::string> ShelfChoice::known_streams() const {
  std::set<std::string> names = listing_.unlisted_streams;
  std::vector<bool> read(listing_.shelves.size());
  for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
    const SurveyedChunk* surveyed = lake_.survey.find(i);
    if (surveyed == nullptr) continue;
    for (const SchemaMessage* schema : surveyed->schemas) {
      names.insert(schema->stream->name);
      read[surveyed->chunk->shelf] = true;
    }
  }
  for (std::size_t shelf = 0; shelf < read.size(); ++shelf) {
    if (peeked_[shelf] != nullptr) {
      names.insert(peeked_[shelf]->name);
    } else if (!read[shelf] && !listing_.shelves[shelf].name().empty()) {
      names.insert(listing_.shelves[shelf].name());
    }
  }
  return names;
}

void ShelfChoice::check_choice(Log& log, std::set<std::string> met) const {
  if (options_.streams.empty() && !options_.catalog && options_.renames.streams().empty()) return;
  std::set<std::string> known = known_streams();
  known.merge(met);
  for (const auto& [stream, renames] : options_.renames.streams()) {
    if (!known.contains(stream) && lake_.filter.selects(stream)) {
      log.warn(
          fmt::format("renames has an entry for '{}', but found no stream of that name", stream));
    }
  }
  for (const std::string& pattern : options_.streams) {
    if (std::ranges::any_of(known, [&](const auto& name) { return matches(pattern, name); })) {
      continue;
    }
    throw Error(ErrorKind::usage, fmt::format("no stream matches '{}'", pattern))
        .with_remedy("The lake has: " + list_for_people(std::vector(known.begin(), known.end())));
  }
  if (options_.catalog) compare_with_catalog(*options_.catalog, known, log);
}

void ShelfChoice::compare_with_catalog(const Catalog& catalog, const std::set<std::string>& known,
                                       Log& log) const {
  // A shelf that was not opened may be the respelled name of a stream that is listed.
  std::set<std::string> unlocated;
  for (const CatalogStream& listed : catalog.streams()) {
    if (!known.contains(listed.name) && !listed.selected) unlocated.insert(letters_of(listed.name));
  }
  std::vector<std::string> unlisted;
  std::set<const CatalogStream*> found;
  for (const std::string& stream : known) {
    found.insert(catalog.find(stream));
    if (catalog.find(stream) == nullptr && !unlocated.contains(letters_of(stream)) &&
        lake_.filter.matches_a_pattern(stream))
      unlisted.push_back(stream);
  }
  std::vector<std::string> selected;
  std::vector<std::string> missing;
  for (const CatalogStream& listed : catalog.streams()) {
    if (!lake_.filter.selects(listed.name)) continue;
    selected.push_back(listed.name);
    if (!found.contains(&listed)) missing.push_back(listed.name);
  }

  for (const std::string& warning : catalog.warnings()) log.warn(warning);
  if (!unlisted.empty()) {
    log.warn("the catalog lacks these streams of the lake, so they are not replayed: " +
             list_for_people(unlisted) +
             "; run discovery again (in Meltano, use --refresh-catalog)");
  }
  if (!missing.empty())
    log.warn("found no chunk of these selected streams: " + list_for_people(missing));
  if (selected.empty())
    log.warn(R"(no stream is selected; set "selected": true in a stream's metadata)");
}

}  // namespace singerlake
