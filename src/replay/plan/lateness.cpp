#include "singerlake/replay/plan/lateness.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

std::optional<Lateness> Lateness::of(const Audit& found, const Window& window) {
  std::optional<SecondRange> starts;
  std::vector<std::string> paths;
  for (const auto* item : found.late) {
    if (!window.overlaps(item->range.earliest(), item->range.latest())) continue;
    extend(starts, {item->range.first, item->range.first});
    paths.push_back(item->chunk->path);
  }
  if (!starts) return std::nullopt;
  std::ranges::sort(paths);
  return Lateness{found.doubt, *starts, std::move(paths)};
}

std::string Lateness::describe(const std::string& stream) const {
  const std::string start =
      fmt::format("stream '{}' has a late or changed chunk behind its bookmark, starting {}",
                  stream, span_text(starts));
  switch (doubt) {
    case Audit::Doubt::none:
      return fmt::format("stream '{}' has {} behind its bookmark, starting {} ({})", stream,
                         counted(paths.size(), "late chunk"), span_text(starts),
                         list_for_people(paths));
    case Audit::Doubt::changed_size:
      return fmt::format(
          "{} ({}). A file has changed its size, so the tap cannot tell which "
          "records are new",
          start, list_for_people(paths));
    case Audit::Doubt::unknown:
      return start +
             ". The tap cannot tell which chunks are new, because their modification times do "
             "not show when they arrived";
    case Audit::Doubt::other_lake:
      return start +
             ". The tap cannot tell which records are new, because the lake lacks the chunks "
             "that the bookmark has seen, and so may be another lake";
  }
  return {};
}

std::string span_text(SecondRange span) {
  if (span.first == span.last) return "at " + to_string(span.earliest());
  return fmt::format("between {} and {}", to_string(span.earliest()),
                     to_string(Instant{span.last}));
}

}  // namespace singerlake
