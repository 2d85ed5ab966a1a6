#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/maintain/command_steps.hpp"
#include "singerlake/maintain/maintain.hpp"
#include "singerlake/maintain/value_search.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/replay/load/record_transform.hpp"
#include "singerlake/replay/load/row_filter.hpp"
#include "singerlake/replay/plan/name_check.hpp"

namespace singerlake {
namespace {

// The keys of the records that match. A key's text starts with the number of its stream.
class MatchedKeys {
 public:
  explicit MatchedKeys(std::size_t budget) : budget_(budget) {}

  // Any thread may call this, but only before settle().
  void add(const StoredFile& file, const std::string& key) {
    constexpr std::size_t cost_of_entry = 80;
    const std::scoped_lock lock(mutex_);
    if (is_settled_ || !by_file_[&file].insert(key).second) return;
    size_ += cost_of_entry + key.size();
    if (size_ <= budget_) return;
    throw Error(ErrorKind::usage, "the keys of the matching records do not fit in memory_limit")
        .with_remedy("Raise memory_limit, or erase in several steps with narrower conditions");
  }

  // A key from a file that turned out to be damaged may be anybody's, so it does not count.
  void settle() {
    for (auto& [file, keys] : by_file_) {
      if (file->examined) all_.merge(keys);
    }
    by_file_.clear();
    is_settled_ = true;
  }

  bool empty() const { return all_.empty(); }
  bool contains(const std::string& key) const { return all_.contains(key); }

 private:
  std::size_t budget_;
  std::size_t size_ = 0;
  std::mutex mutex_;
  std::map<const StoredFile*, std::unordered_set<std::string>> by_file_;
  bool is_settled_ = false;
  std::unordered_set<std::string> all_;
};

// A key may have changed from 42 to "42" between schema versions. A destination keeps one row for
// both.
std::string_view as_integer_if_spelled(std::string_view value) {
  if (!value.starts_with('"')) return value;
  const std::string_view text = value.substr(1, value.size() - 2);
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool is_integer =
      !digits.empty() && is_all_digits(digits) && (text == "0" || digits.front() != '0');
  return is_integer ? text : value;
}

// Removes the records that match, and those whose key is known to have matched.
class MatchFilter : public MessageFilter {
 public:
  MatchFilter(const Snapshot& lake, MatchedKeys& keys, const StoredFile& file, const Chunk& chunk)
      : scope_(lake.scope),
        keys_(keys),
        file_(file),
        transform_(lake.transform, chunk, {}),
        conditions_(lake.scope, lake.transform.renames, chunk, {}) {}

  bool removes(const TimedMessage& message) override {
    if (message.header->type != MessageType::record) return false;
    if (stream_ == nullptr) start(*message.header->schema);
    if (!has_conditions_) return false;
    const std::string_view line = transform_.rename(message);
    const bool matches = conditions_.keeps(message, line, message.time);
    if (key_names_.empty() || (!matches && keys_.empty())) return matches;
    key_ = std::to_string(stream_->index);
    values_.clear();
    std::ranges::transform(key_finder_.find_in(message.with_template(line)),
                           std::back_inserter(values_), as_integer_if_spelled);
    if (!append_exact_key(key_, values_, scratch_)) return matches;
    if (matches) keys_.add(file_, key_);
    return matches || keys_.contains(key_);
  }

 private:
  // The examiner has made sure that the chunk has only one schema.
  void start(const SchemaMessage& schema) {
    stream_ = schema.stream;
    has_conditions_ = scope_.where.contains(stream_->name);
    key_names_ = schema.keys;
    std::ranges::sort(key_names_);
    key_finder_.look_for(key_names_);
  }

  const Scope& scope_;
  MatchedKeys& keys_;
  const StoredFile& file_;
  RecordTransform transform_;
  RowFilter conditions_;
  const Stream* stream_ = nullptr;
  bool has_conditions_ = false;
  std::vector<std::string> key_names_;
  PropertyFinder key_finder_;
  std::vector<std::string_view> values_;
  std::string key_;
  std::string scratch_;
};

void erase_in_tap(Snapshot& lake, Rewriter& rewriter) {
  MatchedKeys keys(lake.context.workers.resources.memory.resident_runs);
  const RemovalRule rule{[&](const StoredFile& file, const Chunk& chunk) {
    return std::make_unique<MatchFilter>(lake, keys, file, chunk);
  }};
  rewriter.examine([](const StreamFiles& /*stream*/, const StoredFile& /*file*/) { return true; },
                   rule);

  std::set<const Stream*> with_matched_keys;
  for (const StreamFiles& stream : rewriter.streams()) {
    std::vector<const SchemaMessage*> versions;
    bool has_match = false;
    for (const StoredFile& file : stream.files) {
      if (!file.examined) continue;
      versions.push_back(file.found().schema);
      has_match |= file.found().removed_lines > 0;
    }
    if (!has_match) continue;
    require_constant_keys(versions);
    if (!versions.front()->keys.empty()) with_matched_keys.insert(versions.front()->stream);
  }
  keys.settle();
  rewriter.examine(
      [&](const StreamFiles& /*stream*/, const StoredFile& file) {
        return file.examined && with_matched_keys.contains(file.found().schema->stream);
      },
      rule);
  // One commit for each stream is essential here. Once the matching records were gone, no later run
  // could tell which other versions belong to their keys.
  rewriter.rewrite_filtered();
}

}  // namespace

MaintenanceReport erase(const MaintenanceContext& context, const Json& where) {
  ReplayOptions reading = options_for_maintenance(context.lake.options);
  reading.use_where(where);
  const PropertySetting& conditions = reading.property_settings.back();
  reading.scope.streams = {};
  for (const auto& [stream, entries] : conditions.streams) {
    if (!entries.empty()) reading.scope.streams.patterns.add(stream);
  }
  if (conditions.streams.empty() ||
      reading.scope.streams.patterns.as_given().size() < conditions.streams.size()) {
    throw Error(ErrorKind::usage, "--where needs a condition for each stream that it names")
        .with_remedy(R"(Write it as in {"orders": {"customer_id": 42}})");
  }

  std::vector<std::string> files_with_value;
  MaintenanceReport report =
      maintain_taps(context, reading, [&](Snapshot& lake, Rewriter& rewriter) {
        // This comes after the rewriter has finished any earlier run, which may have erased the
        // last chunk that declared a property. The workers are idle, so a second snapshot does no
        // harm.
        check_names(lake.context);
        erase_in_tap(lake, rewriter);
        files_with_value =
            files_with_values(context, lake.listing.tap_id, rewriter.streams(), conditions);
      });
  report.files_with_value = std::move(files_with_value);
  return report;
}

}  // namespace singerlake
