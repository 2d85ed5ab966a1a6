#include "singerlake/singer/mask.hpp"

#include <algorithm>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/pointer.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {
namespace {

// Equal numbers must get one hash, or a hashed key would split a row in two. Users recompute hashes
// in other tools, so a small number is written as they would write it: 0.025, and not 0.25e-1.
std::string plain_spelling(std::string_view number) {
  std::string text;
  json::append_canonical_number(text, number);
  const std::size_t mark = text.find('e');
  const std::string power = mark == std::string::npos ? "" : text.substr(mark + 1);
  if (power != "0" && (!power.starts_with('-') || power.size() > 3)) return text;
  text.resize(mark);
  return text.insert(text.find('.') + 1, -std::stoi(power), '0');
}

// Sources that come from XML write an array of one object as just that object. An object whose
// names are numbers is something else, and an index picks one of its members.
bool may_stand_for_an_array(std::string_view object) {
  std::string scratch;
  bool has_members = false;
  for (json::Parts parts(object); const auto part = parts.next(); has_members = true) {
    if (is_all_digits(json::unquote(part->quoted_key, scratch))) return false;
  }
  return has_members;
}

}  // namespace

void Mask::add(std::span<const std::string> path, Method wanted) {
  if (path.empty()) {
    method = std::max(method, wanted);
    return;
  }
  auto part = std::ranges::lower_bound(parts, path.front(), {}, &Mask::name);
  if (part == parts.end() || part->name != path.front()) part = parts.insert(part, {path.front()});
  part->has_index_step |= path.size() > 1 && json::is_index(path[1]);
  part->add(path.subspan(1), wanted);
}

const Mask* Mask::find(std::string_view step) const {
  const auto part = std::ranges::lower_bound(parts, step, std::less(), &Mask::name);
  return part != parts.end() && part->name == step ? &*part : nullptr;
}

bool Mask::has_named_step() const {
  return !std::ranges::all_of(parts, json::is_index, &Mask::name);
}

bool Mask::nulls_any_part() const {
  return method == Method::null ||
         (method == Method::none && std::ranges::any_of(parts, &Mask::nulls_any_part));
}

std::string_view Masker::apply(RecordLine line, const Mask& mask) {
  masked_.clear();
  misshapen_ = {};
  if (line.fitted != nullptr) {
    copy_by_template(line, mask);
    return masked_;
  }
  // A line may have several "record" members. Targets read the last, but all of them go out.
  splice_members(masked_, line.text, [&](std::string_view key, std::string_view record) {
    if (key != "record") return false;
    if (record.starts_with('{')) {
      copy_value(masked_, record, mask);
    } else {
      masked_ += "null";
    }
    return true;
  });
  return masked_;
}

void Masker::copy_by_template(RecordLine line, const Mask& mask) {
  const RecordTemplate& fitted = *line.fitted;
  if (const std::pair key(fitted.edition(), &mask); key != planned_for_) {
    planned_for_ = key;
    plan_.clear();
    for (std::size_t index = 0; index < fitted.names().size(); ++index) {
      if (const Mask* part = mask.find(fitted.names()[index])) plan_.emplace_back(index, part);
    }
  }
  const char* copied = line.text.data();
  for (const auto& [index, part] : plan_) {
    const std::string_view value = fitted.value(index);
    masked_.append(copied, value.data());
    copy_value(masked_, value, *part);
    copied = value.data() + value.size();
  }
  masked_.append(copied, line.text.data() + line.text.size());
}

void Masker::copy_value(std::string& out, std::string_view value, const Mask& mask) {
  if (value == "null" || mask.method == Mask::Method::null) {
    out += "null";
  } else if (mask.method == Mask::Method::hash) {
    append_hash(out, value);
  } else if (value.starts_with('{') && !(mask.has_index_step && may_stand_for_an_array(value))) {
    splice_members(out, value, [&](std::string_view key, std::string_view member) {
      const Mask* part = mask.find(key);
      if (part != nullptr) copy_value(out, member, *part);
      return part != nullptr;
    });
  } else if (value.starts_with('[')) {
    copy_array(out, value, mask);
  } else {
    out += "null";
    misshapen_ = mask.name;
  }
}

void Masker::copy_array(std::string& out, std::string_view array, const Mask& mask) {
  const bool applies_to_each = mask.has_named_step();
  const char* copied = array.data();
  std::size_t index = 0;
  for (json::Parts items(array); const auto item = items.next(); ++index) {
    out.append(copied, item->value.data());
    copied = item->value.data() + item->value.size();
    const Mask* own = mask.find(std::to_string(index));
    std::string masked;
    if (own != nullptr) copy_value(masked, item->value, *own);
    const std::string_view value = own != nullptr ? masked : item->value;
    if (applies_to_each && (own == nullptr || own->method == Mask::Method::none)) {
      copy_value(out, value, mask);
    } else {
      out += value;
    }
  }
  out.append(copied, array.data() + array.size());
}

void Masker::append_hash(std::string& out, std::string_view value) {
  if (value.starts_with('"')) {
    value = json::unquote(value, scratch_);
  } else {
    scratch_ = json::is_number(value) ? plain_spelling(value)
                                      : to_string(Json::from_checked(value), JsonStyle::canonical);
    value = scratch_;
  }
  out += '"';
  append_in_hex(out, hmac_.of(value));
  out += '"';
}

}  // namespace singerlake
