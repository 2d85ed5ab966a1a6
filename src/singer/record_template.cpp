#include "singerlake/singer/record_template.hpp"

#include <algorithm>

#include "singerlake/base/size.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

const char* end_of(std::string_view text) {
  return text.data() + text.size();
}

// A template saves nothing within a nested value, where simdjson is quicker than our checker.
bool is_worth_a_template(std::string_view line) {
  if (line.size() > 64 * kibibyte) return false;
  std::size_t records = 0;
  std::string scratch;
  for (json::Parts parts(line); const auto part = parts.next();) {
    if (json::unquote(part->quoted_key, scratch) == "record") ++records;
  }
  std::size_t properties = 0;
  std::size_t nested_size = 0;
  for (json::Parts parts(record_in({line})); const auto part = parts.next(); ++properties) {
    if (part->value.front() == '{' || part->value.front() == '[') nested_size += part->value.size();
  }
  return records == 1 && properties > 0 && nested_size <= line.size() / 2;
}

}  // namespace

void RecordTemplate::make_from(std::string_view line) {
  if (!is_worth_a_template(line)) return;
  ++edition_;
  sample_ = line;
  envelope_ = parser_.parse(sample_);
  envelope_.fitted = this;
  find_holes();
}

void RecordTemplate::find_holes() {
  names_.clear();
  key_sizes_.clear();
  time_.reset();
  std::vector<std::string_view> holes;
  std::string scratch;
  const std::string_view record = record_in({sample_});
  for (json::Parts parts(record); const auto part = parts.next();) {
    const std::string& name = names_.emplace_back(json::unquote(part->quoted_key, scratch));
    if (name == "_sdc_extracted_at") time_ = holes.size();
    key_sizes_.push_back(part->value.data() - part->quoted_key.data());
    holes.push_back(part->value);
  }
  record_head_size_ = holes.front().data() - record.data();
  record_tail_size_ = end_of(record) - end_of(holes.back());

  first_value_ = 0;
  if (envelope_.time_extracted) {
    const std::string_view time = json::find_member(sample_, "time_extracted");
    first_value_ = time.data() < record.data() ? 1 : 0;
    time_ = first_value_ == 1 ? 0 : holes.size();
    holes.insert(holes.begin() + static_cast<std::ptrdiff_t>(*time_), time);
  }
  template_ = json::Template(sample_, holes, 2);
}

std::string_view RecordTemplate::record() const {
  return {value(0).data() - record_head_size_,
          end_of(value(names_.size() - 1)) + record_tail_size_};
}

std::string_view record_in(RecordLine line) {
  return line.fitted != nullptr ? line.fitted->record() : json::find_member(line.text, "record");
}

void PropertyFinder::look_for(std::span<const std::string> names) {
  names_ = names;
  values_.resize(names.size());
  planned_for_.reset();
}

std::span<const std::string_view> PropertyFinder::find_in(RecordLine line) {
  std::ranges::fill(values_, std::string_view());
  if (line.fitted != nullptr) {
    find_by_template(*line.fitted);
    return values_;
  }
  std::string scratch;
  for (json::Parts parts(record_in(line)); const auto part = parts.next();) {
    const std::string_view name = json::unquote(part->quoted_key, scratch);
    for (std::size_t ours = 0; ours < names_.size(); ++ours) {
      if (names_[ours] == name) values_[ours] = part->value;
    }
  }
  return values_;
}

void PropertyFinder::find_by_template(const RecordTemplate& fitted) {
  if (std::exchange(planned_for_, fitted.edition()) != fitted.edition()) {
    plan_.clear();
    for (std::size_t theirs = 0; theirs < fitted.names().size(); ++theirs) {
      for (std::size_t ours = 0; ours < names_.size(); ++ours) {
        if (names_[ours] == fitted.names()[theirs]) plan_.emplace_back(ours, theirs);
      }
    }
  }
  for (const auto& [ours, theirs] : plan_) values_[ours] = fitted.value(theirs);
}

bool has_values_for(RecordLine line, std::span<const std::string> names) {
  if (line.fitted != nullptr) {
    const auto present = line.fitted->names();
    return std::ranges::all_of(names, [&](const std::string& name) {
      const std::size_t index = std::ranges::find(present, name) - present.begin();
      return index < present.size() && line.fitted->value(index) != "null";
    });
  }
  std::string scratch;
  json::Parts envelope(line.text);
  while (json::unquote(envelope.next_key(), scratch) != "record" ||
         !envelope.rest().starts_with('{')) {
    envelope.take_value();
  }
  return std::ranges::all_of(names, [&](const std::string& name) {
    for (json::Parts parts(envelope.rest()); const auto part = parts.next();) {
      if (json::unquote(part->quoted_key, scratch) == name) return part->value != "null";
    }
    return false;
  });
}

}  // namespace singerlake
