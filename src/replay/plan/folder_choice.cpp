#include "singerlake/replay/plan/folder_choice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

StreamFolderChoice::StreamFolderChoice(Snapshot& lake)
    : lake_(lake),
      listing_(lake.listing),
      filter_(lake.scope.streams),
      peeked_(listing_.folders.size()) {
  for (const StreamFolder& folder : listing_.folders) wanted_.push_back(filter_.may_select(folder));
  const auto& names = listing_.folder_names;
  peek_at_folders(every_request_is_located() ? filter_.respellings_among(names) : names);
  if (!every_request_is_located()) wanted_.assign(wanted_.size(), true);
}

bool StreamFolderChoice::every_request_is_located() const {
  std::set<std::string> names = listing_.folder_names;
  names.erase("");
  for (const Stream* stream : peeked_) {
    if (stream != nullptr) names.insert(stream->name);
  }
  return filter_.finds_every_request_in(names);
}

void StreamFolderChoice::peek_at_folders(const std::set<std::string>& names) {
  if (names.empty()) return;
  // Each folder's sample is its newest chunk in the window, or else its newest chunk of all.
  const auto merit = [&](std::size_t index) {
    const Chunk& chunk = listing_.chunks[index];
    const auto& range = chunk.named_range;
    return std::tuple(chunk.has_file(),
                      !range || lake_.scope.window.overlaps(range->earliest(), range->latest()),
                      range, std::string_view(chunk.key));
  };
  std::vector<std::size_t> samples(listing_.folders.size());
  for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
    const std::size_t folder = listing_.chunks[i].folder_index;
    std::size_t& best = samples[folder];
    if (listing_.chunks[best].folder_index != folder || merit(best) < merit(i)) best = i;
  }

  std::erase_if(samples, [&](std::size_t index) {
    return !names.contains(listing_.folders[listing_.chunks[index].folder_index].name());
  });
  const auto headers = lake_.survey.peek(samples);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t folder = listing_.chunks[samples[i]].folder_index;
    if (headers[i] != nullptr) peeked_[folder] = headers[i]->stream;
    // A folder that is not named after its stream may hold other streams too, so all of its chunks
    // must be surveyed.
    if (peeked_[folder] == nullptr || !listing_.folders[folder].is_named(peeked_[folder]->name)) {
      wanted_[folder] = true;
    }
  }
}

std::set<std::string> StreamFolderChoice::known_streams() const {
  std::set<std::string> names = listing_.unlisted_streams;
  std::vector<bool> read(listing_.folders.size());
  for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
    const SurveyedChunk* surveyed = lake_.survey.find(i);
    if (surveyed == nullptr) continue;
    for (const SchemaMessage* schema : surveyed->schemas) {
      names.insert(schema->stream->name);
      read[surveyed->chunk->folder_index] = true;
    }
  }
  for (std::size_t folder = 0; folder < read.size(); ++folder) {
    if (peeked_[folder] != nullptr) {
      names.insert(peeked_[folder]->name);
    } else if (!read[folder] && !listing_.folders[folder].name().empty()) {
      names.insert(listing_.folders[folder].name());
    }
  }
  return names;
}

void StreamFolderChoice::check_choice(Log& log, std::set<std::string> met) const {
  if (filter_.selects_all() && lake_.transform.renames.streams().empty()) return;
  std::set<std::string> known = known_streams();
  known.merge(met);
  for (const auto& [stream, renames] : lake_.transform.renames.streams()) {
    if (!known.contains(stream) && filter_.selects(stream)) {
      log.warn(
          fmt::format("renames has an entry for '{}', but found no stream of that name", stream));
    }
  }
  for (const std::string& pattern : filter_.patterns.unmatched_in(known)) {
    if (lake_.scope.follows()) {
      log.warn(fmt::format("no stream matches '{}' yet; waiting for one", pattern));
      continue;
    }
    throw Error(ErrorKind::usage, fmt::format("no stream matches '{}'", pattern))
        .with_remedy("The lake has: " + list_for_people(std::vector(known.begin(), known.end())));
  }
  if (filter_.catalog) compare_with_catalog(*filter_.catalog, known, log);
}

void StreamFolderChoice::compare_with_catalog(const Catalog& catalog,
                                              const std::set<std::string>& known, Log& log) const {
  // The name of an unopened folder may be a respelling of a deselected stream in the catalog. Such
  // a folder must not be reported as missing from the catalog.
  std::set<std::string> unlocated;
  for (const CatalogStream& listed : catalog.streams()) {
    if (!known.contains(listed.name) && !listed.selected) unlocated.insert(letters_of(listed.name));
  }
  std::vector<std::string> unlisted;
  std::set<const CatalogStream*> found;
  for (const std::string& stream : known) {
    found.insert(catalog.find(stream));
    if (catalog.find(stream) == nullptr && !unlocated.contains(letters_of(stream)) &&
        filter_.matches_a_pattern(stream))
      unlisted.push_back(stream);
  }
  std::vector<std::string> selected;
  std::vector<std::string> missing;
  for (const CatalogStream& listed : catalog.streams()) {
    if (!filter_.selects(listed.name)) continue;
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
