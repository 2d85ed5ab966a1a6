#include "singerlake/singer/record_shaper.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/json/skip.hpp"

namespace singerlake {
namespace {

// Within a checked container, something other than white space always follows.
const char* after_space(const char* in) {
  while (static_cast<unsigned char>(*in) <= ' ') ++in;
  return in;
}

// `in` is before an opening bracket, a comma or a colon; the result is on what follows that.
// Before a closing bracket, it is on the bracket.
const char* after_mark(const char* in) {
  in = after_space(in);
  return *in == '}' || *in == ']' ? in : after_space(in + 1);
}

char* put(char* out, const char* begin, const char* end) {
  std::memcpy(out, begin, end - begin);
  return out + (end - begin);
}

}  // namespace

std::string_view RecordShaper::shape(std::string_view line, const Selection& selection,
                                     const std::vector<std::string>& keys,
                                     const AddedMembers& added) {
  keys_ = &keys;
  added_ = &added;
  held_back_ = {};
  end_ = line.data() + line.size();

  Cursor copied{line.data(), shaped_.data()};
  for (const char* in = after_mark(line.data()); *in != '}'; in = after_mark(in)) {
    const std::string_view key(in, json::skip_string(in, end_));
    in = after_mark(key.data() + key.size());
    if (*in != '{' || json::unquote(key, scratch_) != "record") {
      in = json::skip_value(in, end_);
      continue;
    }
    // Each time, since a key may be repeated.
    char* const out = reserve(copied.out, line.size() + added.text.size() + 1);
    copied = copy_object({in, put(out, copied.in, in)}, selection, true);
    in = copied.in;
  }
  return {shaped_.data(), put(copied.out, copied.in, end_)};
}

RecordShaper::Cursor RecordShaper::copy_value(Cursor at, const Selection& selection) {
  if (!selection.is_whole && *at.in == '{') return copy_object(at, selection, false);
  if (!selection.is_whole && *at.in == '[' && !selection.items.empty()) {
    return copy_array(at, selection.items.front());
  }
  const char* const value_end = json::skip_value(at.in, end_);
  return {value_end, put(at.out, at.in, value_end)};
}

// Records mostly follow their schema's order, so the property at `expected` is tried first.
inline RecordShaper::Key RecordShaper::read_key(const char* in, const Selection& parent,
                                                bool is_record, std::size_t& expected) {
  const std::string_view quoted(in, json::skip_string(in, end_));
  const Selection* property =
      expected < parent.properties.size() ? &parent.properties[expected] : nullptr;
  const bool is_expected = property != nullptr && property->quoted_name == quoted;
  const std::string_view name = is_expected ? property->name : json::unquote(quoted, scratch_);
  if (!is_expected) property = parent.find(name);
  if (property != nullptr) expected = property - parent.properties.data() + 1;

  const char* const key_end = quoted.data() + quoted.size();
  const auto is_among = [&](const std::vector<std::string>& names) {
    return is_record &&
           std::ranges::any_of(names, [&](std::string_view other) { return other == name; });
  };
  if (is_among(added_->names)) return {key_end, nullptr};
  if (property != nullptr && property->kept && property->is_whole) return {key_end, property};
  if (is_among(*keys_)) return {key_end, &whole_};
  if (property != nullptr) return {key_end, property->kept ? property : nullptr};
  if (!parent.holds_back_unknown) return {key_end, &whole_};
  if (held_back_.empty()) held_back_ = quoted;
  return {key_end, nullptr};
}

RecordShaper::Cursor RecordShaper::copy_object(Cursor at, const Selection& selection,
                                               bool is_record) {
  auto [in, out] = at;
  *out++ = '{';
  std::size_t expected = 0;
  // Each member is written with a comma after it, and the last comma becomes the closing brace.
  for (in = after_mark(in); *in != '}'; in = after_mark(in)) {
    const char* const member = in;
    const Key key = read_key(in, selection, is_record, expected);
    in = after_mark(key.end);
    if (key.choice == nullptr) {
      in = json::skip_value(in, end_);
      continue;
    }
    if (key.choice->is_whole) {
      in = json::skip_value(in, end_);
      out = put(out, member, in);
    } else {
      const Cursor after = copy_value({in, put(out, member, in)}, *key.choice);
      in = after.in;
      out = after.out;
    }
    *out++ = ',';
  }
  if (is_record && !added_->text.empty()) {
    out = put(out, added_->text.data(), added_->text.data() + added_->text.size());
  } else if (out[-1] == ',') {
    --out;
  }
  *out++ = '}';
  return {in + 1, out};
}

RecordShaper::Cursor RecordShaper::copy_array(Cursor at, const Selection& selection) {
  *at.out++ = '[';
  for (at.in = after_mark(at.in); *at.in != ']'; at.in = after_mark(at.in)) {
    at = copy_value(at, selection);
    *at.out++ = ',';
  }
  if (at.out[-1] == ',') --at.out;
  *at.out++ = ']';
  return {at.in + 1, at.out};
}

char* RecordShaper::reserve(char* out, std::size_t more) {
  const std::string_view written(shaped_.data(), out);
  if (written.size() + more <= shaped_.size()) return out;
  Buffer<char> larger(2 * (written.size() + more));
  out = std::ranges::copy(written, larger.data()).out;
  shaped_ = std::move(larger);
  return out;
}

}  // namespace singerlake
