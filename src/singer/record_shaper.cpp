#include "singerlake/singer/record_shaper.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/json/scan.hpp"

namespace singerlake {

std::string_view RecordShaper::shape(std::string_view line, const Selection& selection,
                                     const std::vector<std::string>& keys,
                                     const AddedMembers& added) {
  keys_ = &keys;
  added_ = &added;
  held_back_ = {};
  out_ = shaped_.data();

  rest_ = json::skip_space(line);
  const char* copied = line.data();
  while (take_separator()) {
    const bool is_record = json::unquote(take_value(), scratch_) == "record";
    take_separator();
    if (!is_record || !rest_.starts_with('{')) {
      take_value();
      continue;
    }
    reserve(line.size() + added.text.size() + 1);  // Each time, since a key may be repeated.
    put({copied, rest_.data()});
    copy_object(selection, true);
    copied = rest_.data();
  }
  put({copied, line.data() + line.size()});
  return {shaped_.data(), out_};
}

void RecordShaper::copy_value(const Selection& selection) {
  if (!selection.is_whole && rest_.starts_with('{')) {
    copy_object(selection, false);
  } else if (!selection.is_whole && rest_.starts_with('[') && !selection.items.empty()) {
    copy_array(selection.items.front());
  } else {
    put(take_value());
  }
}

void RecordShaper::copy_object(const Selection& selection, bool is_record) {
  *out_++ = '{';
  const char* const first_member = out_;
  std::size_t expected = 0;
  while (take_separator()) {
    const char* const member = rest_.data();
    const Selection* property = take_key(selection, is_record, expected);
    take_separator();
    if (property == nullptr) {
      take_value();
      continue;
    }
    if (out_ != first_member) *out_++ = ',';
    put({member, rest_.data()});
    copy_value(*property);
  }
  if (is_record && !added_->text.empty()) {
    if (out_ != first_member) *out_++ = ',';
    put(added_->text);
  }
  *out_++ = '}';
}

void RecordShaper::copy_array(const Selection& selection) {
  *out_++ = '[';
  for (bool first = true; take_separator(); first = false) {
    if (!first) *out_++ = ',';
    copy_value(selection);
  }
  *out_++ = ']';
}

// Gives what to keep of the member, or null for nothing. Records mostly follow their schema's
// order, so the property at `expected` is tried before any look-up.
const Selection* RecordShaper::take_key(const Selection& parent, bool is_record,
                                        std::size_t& expected) {
  const Selection* property =
      expected < parent.properties.size() ? &parent.properties[expected] : nullptr;
  std::string_view quoted_key;
  std::string_view name;
  if (property != nullptr && rest_.starts_with(property->quoted_name)) {
    rest_.remove_prefix(property->quoted_name.size());
    name = property->name;
  } else {
    quoted_key = take_value();
    name = json::unquote(quoted_key, scratch_);
    property = parent.find(name);
  }
  if (property != nullptr) expected = property - parent.properties.data() + 1;

  const auto is_among = [&](const std::vector<std::string>& names) {
    return is_record && std::ranges::find(names, name) != names.end();
  };
  if (is_among(added_->names)) return nullptr;
  if (is_among(*keys_)) return &whole_;
  if (property != nullptr) return property->kept ? property : nullptr;
  if (!parent.holds_back_unknown) return &whole_;
  if (held_back_.empty()) held_back_ = quoted_key;
  return nullptr;
}

inline std::string_view RecordShaper::take_value() {
  const std::string_view value = json::first_value(rest_);
  rest_.remove_prefix(value.size());
  return value;
}

// Takes an opening bracket, a comma or a colon. False where the container ends instead.
inline bool RecordShaper::take_separator() {
  if (rest_.size() > 1 && rest_[1] == '"' && (rest_[0] == ',' || rest_[0] == ':')) {  // Most are.
    rest_.remove_prefix(1);
    return true;
  }
  const auto take_closer = [this] {
    const bool closes = rest_.front() == '}' || rest_.front() == ']';
    if (closes) rest_.remove_prefix(1);
    return closes;
  };
  rest_ = json::skip_space(rest_);
  if (take_closer()) return false;
  rest_.remove_prefix(1);
  rest_ = json::skip_space(rest_);
  return !take_closer();
}

void RecordShaper::reserve(std::size_t more) {
  const std::string_view written(shaped_.data(), out_);
  if (written.size() + more <= shaped_.size()) return;
  Buffer<char> larger(2 * (written.size() + more));
  out_ = std::ranges::copy(written, larger.data()).out;
  shaped_ = std::move(larger);
}

inline void RecordShaper::put(std::string_view text) {
  std::memcpy(out_, text.data(), text.size());
  out_ += text.size();
}

}  // namespace singerlake
