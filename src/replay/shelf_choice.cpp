#include "singerlake/replay/shelf_choice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

ShelfChoice::ShelfChoice(const Listing& listing, const StreamFilter& filter, const Window& window,
                         Survey& survey)
    : listing_(listing), filter_(filter), survey_(survey), peeked_(listing.shelves.size()) {
  for (const Shelf& shelf : listing.shelves) wanted_.push_back(filter.may_select(shelf));
  const auto names_a_shelf = [&](const std::string& pattern) {
    return std::ranges::any_of(listing.shelves,
                               [&](const Shelf& shelf) { return matches(pattern, shelf); });
  };
  if (!std::ranges::all_of(filter.patterns(), names_a_shelf)) peek_at_shelves(window);
}

void ShelfChoice::peek_at_shelves(const Window& window) {
  // Of each shelf the newest chunk, and one in the window if it has any.
  const auto merit = [&](std::size_t index) {
    const Chunk& chunk = listing_.chunks[index];
    const auto& range = chunk.named_range;
    return std::tuple(!range || window.overlaps(range->earliest(), range->latest()), range,
                      std::string_view(chunk.key));
  };
  std::vector<std::size_t> samples(listing_.shelves.size());
  for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
    const std::size_t shelf = listing_.chunks[i].shelf;
    std::size_t& best = samples[shelf];
    if (listing_.chunks[best].shelf != shelf || merit(best) < merit(i)) best = i;
  }

  const auto headers = survey_.peek(samples);
  for (std::size_t shelf = 0; shelf < headers.size(); ++shelf) {
    if (headers[shelf] != nullptr) peeked_[shelf] = headers[shelf]->stream;
    // A shelf that is not named for its stream may hold others too, so its chunks must be asked.
    if (peeked_[shelf] == nullptr || !listing_.shelves[shelf].is_named(peeked_[shelf]->name)) {
      wanted_[shelf] = true;
    }
  }
}

std::set<std::string> ShelfChoice::known_streams() const {
  std::set<std::string> names;
  std::vector<bool> read(listing_.shelves.size());
  for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
    const SurveyedChunk* surveyed = survey_.find(i);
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

void ShelfChoice::check_patterns_match() const {
  if (filter_.patterns().empty()) return;
  const std::set<std::string> known = known_streams();
  for (const std::string& pattern : filter_.patterns()) {
    if (std::ranges::any_of(known, [&](const auto& name) { return matches(pattern, name); })) {
      continue;
    }
    throw Error(ErrorKind::usage, fmt::format("no stream matches '{}'", pattern))
        .with_remedy("The lake has: " + list_for_people(std::vector(known.begin(), known.end())));
  }
}

}  // namespace singerlake
