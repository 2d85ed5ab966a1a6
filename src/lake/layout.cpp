#include "singerlake/lake/layout.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

bool is_partition(std::string_view folder) {
  return is_all_digits(folder) || folder.find('=') != std::string_view::npos;
}

// Returns whether `raw/<tap>/` comes right before folders[index].
bool follows_raw_and_tap(const std::vector<std::string_view>& folders, std::size_t index) {
  return index >= 2 && folders[index - 2] == "raw";
}

// target-singer-jsonl does not encode slashes, so it stores the stream "a/b" as
// a/b/a/b-<time>.singer.gz. `namesake` is the index of the folder that has the same name as the
// file, here "b". Returns how many folders before it are part of the stream's name, here 1.
std::size_t count_leading_parts(const std::vector<std::string_view>& folders, std::size_t namesake,
                                const ChunkName& name) {
  if (name.range || namesake >= folders.size() || folders[namesake] != name.stream) return 0;
  const auto after = std::span(folders).subspan(namesake + 1);
  const bool repeats =
      after.size() <= namesake && std::ranges::none_of(after, is_partition) &&
      std::ranges::equal(after, std::span(folders).subspan(namesake - after.size(), after.size()));
  return repeats ? after.size() : 0;
}

}  // namespace

Layout::Layout(std::string_view root, std::string wanted_tap) : wanted_tap_(std::move(wanted_tap)) {
  for (const std::string_view part : split(root, '/')) root_.emplace_back(part);
}

Placement Layout::place(std::string_view folder, const ChunkName& name) const {
  Folders folders(root_.begin(), root_.end());
  for (const std::string_view part : split(folder, '/')) {
    if (!part.empty()) folders.push_back(part);
  }
  const std::size_t last_part = find_stream_folder(folders, name);
  const std::size_t stream = last_part - count_leading_parts(folders, last_part, name);
  const bool in_raw = follows_raw_and_tap(folders, stream);

  Placement placement;
  std::string leading_parts;
  for (std::size_t i = stream; i < last_part; ++i) leading_parts.append(folders[i]).append("/");
  placement.file_prefix = leading_parts + percent_decode(name.stream);
  if (last_part < folders.size())
    placement.stream_folder = leading_parts + percent_decode(folders[last_part]);
  // Of the folders above the root, only `raw/<tap>/` may name the tap. Other names change when a
  // lake is copied.
  const std::size_t tap_end = in_raw ? stream : std::max(stream, root_.size());
  for (std::size_t i = in_raw ? std::min(root_.size(), stream - 1) : root_.size(); i < tap_end;
       ++i) {
    if (folders[i] == "raw" && (i + 2 == stream || (i + 1 == stream && !in_raw))) continue;
    placement.tap.append(placement.tap.empty() ? "" : "/").append(folders[i]);
  }
  for (std::size_t i = tap_end; i < folders.size(); ++i) {
    placement.path_from_tap.append(folders[i]).append("/");
  }
  return placement;
}

// Returns the index of the stream's folder, or folders.size() if the file lies where that folder
// would be.
std::size_t Layout::find_stream_folder(const Folders& folders, const ChunkName& name) const {
  const std::string named = percent_decode(name.stream.empty() ? name.bare : name.stream);
  std::optional<std::size_t> namesake;
  for (std::size_t i = 0; !named.empty() && i < folders.size(); ++i) {
    const bool in_reach = i + 1 >= root_.size() || follows_raw_and_tap(folders, i);
    // Prefer the deepest match, because a tap may have the same name as its stream. But if the
    // stream's name is a number, a deeper match may be a partition.
    if (in_reach && percent_decode(folders[i]) == named &&
        (!namesake || !is_partition(named) || follows_raw_and_tap(folders, i)))
      namesake = i;
  }
  if (namesake) return *namesake;

  // alto always has <stream>/<hash>/<file>, but a file may have been moved out of it.
  if (name.is_flush_time && folders.size() > root_.size()) return folders.size() - 2;

  // Look for raw/<tap>/<stream>. The root may be the lake itself, its raw folder, a tap's folder or
  // a stream's folder.
  for (std::size_t above = 0; above <= 3 && above < root_.size(); ++above) {
    const std::size_t raw = root_.size() - above;
    if (raw + 2 <= folders.size() && folders[raw] == "raw") return raw + 2;
  }
  return guess_stream_folder(folders);
}

std::size_t Layout::guess_stream_folder(const Folders& folders) const {
  const std::size_t top = root_.size();
  if (top == folders.size() || is_partition(folders[top])) return top - 1;
  if (top + 1 == folders.size() || is_partition(folders[top + 1])) return top;
  // Either <tap>/<stream> or <stream>/<hash>.
  const bool is_tap = folders[top].starts_with("tap-") || folders[top] == wanted_tap_;
  const bool is_word =
      folders[top + 1].find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") == std::string_view::npos;
  return is_tap || is_word ? top + 1 : top;
}

}  // namespace singerlake
