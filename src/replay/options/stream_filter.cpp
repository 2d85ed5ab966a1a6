#include "singerlake/replay/options/stream_filter.hpp"

#include <algorithm>

#include "singerlake/base/text.hpp"

namespace singerlake {

namespace {

// Returns the name as it is spelled by writers that allow only lower-case letters, digits and
// underscores in a path: "My Table" becomes my_table. The wildcards * and ? are kept.
std::string flattened(std::string_view name) {
  std::string flat = to_lower(name);
  std::ranges::replace_if(
      flat, [](char c) { return !is_letter_or_digit(c) && c != '*' && c != '?'; }, '_');
  return flat;
}

}  // namespace

bool StreamFilter::selects(const std::string& stream) const {
  const CatalogStream* listed = catalog ? catalog->find(stream) : nullptr;
  return (!catalog || (listed != nullptr && listed->selected)) && matches_a_pattern(stream);
}

bool StreamFilter::matches_a_pattern(const std::string& stream) const {
  return patterns.empty() || patterns.matches(stream);
}

bool StreamFilter::may_select(const StreamFolder& folder) const {
  return folder.name().empty() || selects(folder.name()) ||
         (!folder.folder.empty() && selects(folder.folder));
}

bool StreamFilter::finds_every_request_in(const std::set<std::string>& names) const {
  const auto entry_is_located = [&](const CatalogStream& listed) {
    return !selects(listed.name) || names.contains(listed.name);
  };
  return patterns.unmatched_in(names).empty() &&
         (!catalog || std::ranges::all_of(catalog->streams(), entry_is_located));
}

std::set<std::string> StreamFilter::respellings_among(std::set<std::string> names) const {
  std::set<std::string> listed;
  if (catalog) {
    for (const CatalogStream& stream : catalog->streams()) {
      if (selects(stream.name)) listed.insert(flattened(stream.name));
    }
  }
  StreamPatterns flat_patterns;
  for (const std::string& pattern : patterns.as_given()) flat_patterns.add(flattened(pattern));
  const auto is_respelling = [&](const std::string& name) {
    const std::string flat = flattened(name);
    if (catalog) return catalog->find(name) == nullptr && listed.contains(flat);
    return !selects(name) && flat_patterns.matches(flat);
  };
  std::erase_if(names, std::not_fn(is_respelling));
  return names;
}

StreamNarrowing StreamFilter::narrowing() const {
  if (selects_all()) return {};
  return [this](std::set<std::string> names) {
    const auto is_selected = [this](const std::string& name) { return selects(name); };
    if (finds_every_request_in(names) && std::ranges::any_of(names, is_selected)) {
      std::set<std::string> respellings = respellings_among(names);
      std::erase_if(names, std::not_fn(is_selected));
      names.merge(respellings);
    }
    return names;
  };
}

}  // namespace singerlake
