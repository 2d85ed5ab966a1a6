#include "singerlake/singer/projector.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

// This needs no bounds check: within a checked container, white space is always followed by
// something else.
const char* after_space(const char* in) {
  while (static_cast<unsigned char>(*in) <= ' ') ++in;
  return in;
}

// Skips an opening bracket, a comma or a colon, and the white space around it. If the next mark is
// a closing bracket, returns a pointer to that bracket instead.
const char* after_mark(const char* in) {
  in = after_space(in);
  return *in == '}' || *in == ']' ? in : after_space(in + 1);
}

char* put(char* out, const char* begin, const char* end) {
  std::memcpy(out, begin, end - begin);
  return out + (end - begin);
}

// The source and the destination both have json::Template::padding bytes to spare, so a short text
// can be copied with a fixed size, which is faster.
char* put_padded(char* out, std::string_view text) {
  if (text.size() > json::Template::padding)
    return put(out, text.data(), text.data() + text.size());
  std::memcpy(out, text.data(), json::Template::padding);
  return out + text.size();
}

}  // namespace

std::string_view Projector::project(RecordLine line, const Selection& selection,
                                    const std::vector<std::string>& keys,
                                    const AddedMembers& added) {
  keys_ = &keys;
  added_ = &added;
  held_back_ = {};
  end_ = line.text.data() + line.text.size();
  const Cursor copied = line.fitted != nullptr ? copy_by_template(line, selection)
                                               : copy_by_scanning(line.text, selection);
  return {projected_.data(), put(copied.out, copied.in, end_)};
}

// copy_by_scanning() and copy_by_template() both stop at the end of the record. project() copies
// the rest of the line.
Projector::Cursor Projector::copy_by_scanning(std::string_view line, const Selection& selection) {
  Cursor copied{line.data(), projected_.data()};
  for (const char* in = after_mark(line.data()); *in != '}'; in = after_mark(in)) {
    const std::string_view key(in, json::skip_string(in, end_));
    in = after_mark(key.data() + key.size());
    if (*in != '{' || json::unquote(key, scratch_) != "record") {
      in = json::skip_value(in, end_);
      continue;
    }
    // Reserve inside the loop, because a line may have more than one "record" member.
    char* const out = reserve(copied.out, line.size() + added_->text.size() + 1);
    copied = copy_object({in, put(out, copied.in, in)}, selection, true);
    in = copied.in;
  }
  return copied;
}

Projector::Cursor Projector::copy_by_template(RecordLine line, const Selection& selection) {
  const RecordTemplate& fitted = *line.fitted;
  if (const PlanKey key{fitted.edition(), &selection, keys_, added_}; key != planned_for_) {
    make_plan(fitted, selection);
    planned_for_ = key;
  }

  const std::string_view record = fitted.record();
  char* out = reserve(projected_.data(),
                      line.text.size() + added_->text.size() + json::Template::padding + 1);
  out = put(out, line.text.data(), record.data() + 1);
  for (const auto& [index, choice] : plan_) {
    const std::string_view member = fitted.member(index);
    if (choice.kept == nullptr) {
      if (held_back_.empty()) held_back_ = json::first_value(member);
      continue;
    }
    if (choice.kept->is_whole) {
      out = put_padded(out, member);
    } else {
      const char* const value = fitted.value(index).data();
      out = copy_value({value, put(out, member.data(), value)}, *choice.kept).out;
    }
    *out++ = ',';
  }
  return {record.data() + record.size(), close_object(out, true)};
}

void Projector::make_plan(const RecordTemplate& fitted, const Selection& selection) {
  plan_.clear();
  for (std::size_t index = 0; index < fitted.names().size(); ++index) {
    const std::string& name = fitted.names()[index];
    const Choice choice = choose(name, selection.find(name), selection, true);
    if (choice.kept != nullptr || choice.is_held_back) plan_.emplace_back(index, choice);
  }
}

Projector::Cursor Projector::copy_value(Cursor at, const Selection& selection) {
  if (!selection.is_whole && *at.in == '{') return copy_object(at, selection, false);
  if (!selection.is_whole && *at.in == '[' && !selection.items.empty()) {
    return copy_array(at, selection.items.front());
  }
  const char* const value_end = json::skip_value(at.in, end_);
  return {value_end, put(at.out, at.in, value_end)};
}

// `property` is the entry for `name` in `parent`, or null if there is none.
inline Projector::Choice Projector::choose(std::string_view name, const Selection* property,
                                           const Selection& parent, bool is_record) const {
  const auto is_among = [&](const std::vector<std::string>& names) {
    return is_record &&
           std::ranges::any_of(names, [&](std::string_view other) { return other == name; });
  };
  if (is_among(added_->names)) return {};
  if (property != nullptr && property->kept && property->is_whole) return {property};
  if (is_among(*keys_)) return {&whole_};
  if (property != nullptr) return {property->kept ? property : nullptr};
  return parent.holds_back_unknown ? Choice{.is_held_back = true} : Choice{&whole_};
}

// Records mostly follow their schema's order, so the property at `expected` is tried first.
inline Projector::Choice Projector::choose_for_key(std::string_view quoted, const Selection& parent,
                                                   bool is_record, std::size_t& expected) {
  const Selection* property =
      expected < parent.properties.size() ? &parent.properties[expected] : nullptr;
  const bool is_expected = property != nullptr && property->quoted_name == quoted;
  const std::string_view name = is_expected ? property->name : json::unquote(quoted, scratch_);
  if (!is_expected) property = parent.find(name);
  if (property != nullptr) expected = property - parent.properties.data() + 1;
  return choose(name, property, parent, is_record);
}

Projector::Cursor Projector::copy_object(Cursor at, const Selection& selection, bool is_record) {
  auto [in, out] = at;
  *out++ = '{';
  std::size_t expected = 0;
  for (in = after_mark(in); *in != '}'; in = after_mark(in)) {
    const std::string_view key(in, json::skip_string(in, end_));
    const Choice choice = choose_for_key(key, selection, is_record, expected);
    in = after_mark(key.data() + key.size());
    if (choice.kept == nullptr) {
      if (choice.is_held_back && held_back_.empty()) held_back_ = key;
      in = json::skip_value(in, end_);
      continue;
    }
    if (choice.kept->is_whole) {
      in = json::skip_value(in, end_);
      out = put(out, key.data(), in);
    } else {
      const Cursor after = copy_value({in, put(out, key.data(), in)}, *choice.kept);
      in = after.in;
      out = after.out;
    }
    *out++ = ',';
  }
  return {in + 1, close_object(out, is_record)};
}

// Each member was written with a comma after it, and the last comma becomes the closing brace.
char* Projector::close_object(char* out, bool is_record) const {
  if (is_record && !added_->text.empty()) {
    out = put(out, added_->text.data(), added_->text.data() + added_->text.size());
  } else if (out[-1] == ',') {
    --out;
  }
  *out++ = '}';
  return out;
}

Projector::Cursor Projector::copy_array(Cursor at, const Selection& selection) {
  *at.out++ = '[';
  for (at.in = after_mark(at.in); *at.in != ']'; at.in = after_mark(at.in)) {
    at = copy_value(at, selection);
    *at.out++ = ',';
  }
  if (at.out[-1] == ',') --at.out;
  *at.out++ = ']';
  return {at.in + 1, at.out};
}

char* Projector::reserve(char* out, std::size_t more) {
  const std::string_view written(projected_.data(), out);
  if (written.size() + more <= projected_.size()) return out;
  Buffer<char> larger(2 * (written.size() + more));
  out = std::ranges::copy(written, larger.data()).out;
  projected_ = std::move(larger);
  return out;
}

}  // namespace singerlake
