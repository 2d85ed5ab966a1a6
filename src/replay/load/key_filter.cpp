#include "singerlake/replay/load/key_filter.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/replay/load/latest_finder.hpp"

namespace singerlake {

KeyFilter::KeyFilter(const Scope& scope, const Transform& transform, const Chunk& chunk,
                     const LoadRequest& request)
    : shard_(scope.shard),
      transform_(transform),
      keys_(request.keys),
      index_in_file_(chunk.index_in_file()),
      holds_keyless_(!shard_ || shard_->holds_keyless_chunk(chunk.file_name())) {
  if (!request.superseded || !request.superseded->line_numbers.contains(&chunk)) return;
  CallingSink marker([this](std::string_view bytes) {
    for (std::uint64_t line_number = 0; !bytes.empty(); bytes.remove_prefix(sizeof line_number)) {
      std::memcpy(&line_number, bytes.data(), sizeof line_number);
      if (line_number >= superseded_.size()) superseded_.resize(2 * line_number);
      superseded_[line_number] = true;
    }
  });
  request.superseded->line_numbers.at(&chunk).copy_to(marker);
}

bool KeyFilter::keeps_by_key(const TimedMessage& message, std::string_view line, Instant time) {
  if (std::exchange(version_, message.header->schema) != message.header->schema) {
    key_names_ = transform_.keys_of(*version_);
    std::ranges::sort(key_names_);
    key_finder_.look_for(key_names_);
  }
  if (key_names_.empty()) return holds_keyless_;
  const std::span<const std::string_view> key = key_finder_.find_in(message.with_template(line));
  if (shard_ && !shard_->holds_key(key)) return false;
  if (keys_ != nullptr) note_key(key, message, time);
  return true;
}

void KeyFilter::note_key(std::span<const std::string_view> key, const TimedMessage& message,
                         Instant time) {
  exact_key_ = std::to_string(message.header->stream->index);
  // A record that lacks its key neither supersedes another nor is superseded.
  if (!append_exact_key(exact_key_, key, scratch_)) return;
  LatestFinder::write(*keys_, exact_key_,
                      {time.seconds, time.nanoseconds, index_in_file_, message.line_number});
}

bool append_exact_key(std::string& out, std::span<const std::string_view> key,
                      std::string& scratch) {
  constexpr char separator = '\xFF';  // This byte never occurs in UTF-8.
  for (const std::string_view value : key) {
    if (value.empty() || value == "null") return false;
    out += separator;
    append_exact_value(out, value, scratch);
  }
  return true;
}

void KeyGuard::check(const SchemaMessage& version) {
  transform_.refuse_nulled_key(version);
  if (!scope_.latest_only && !scope_.shard) return;
  const std::vector<std::string>& keys = transform_.keys_of(version);
  const std::vector<std::string>& first = *keys_.emplace(version.stream, &keys).first->second;
  if (std::ranges::is_permutation(first, keys)) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("stream '{}' changes its key, between [{}] and [{}], so {} cannot be used",
                  version.stream->name, list_for_people(first), list_for_people(keys),
                  scope_.shard ? "shard" : "latest_only"))
      .with_remedy(
          "Give all versions one key with the keys setting, or use end_date and start_date to "
          "replay the times before and after the change separately. `singerlake schemas` shows "
          "when the key changed");
}

}  // namespace singerlake
