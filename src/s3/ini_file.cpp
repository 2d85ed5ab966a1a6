#include "singerlake/s3/ini_file.hpp"

#include <algorithm>

#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

struct IniPair {
  std::string key;
  std::string value;
};

std::optional<IniPair> pair_in(std::string_view line) {
  const std::size_t mark = line.find_first_of("=:");
  if (mark == std::string_view::npos) return std::nullopt;
  return IniPair{std::string(trimmed(line.substr(0, mark))),
                 std::string(trimmed(line.substr(mark + 1)))};
}

// botocore fails if one of these runs over several lines, so an indented line below one of them
// can only be meant as a key of its own.
bool takes_one_line(std::string_view key) {
  return is_one_of(key, {"region", "endpoint_url", "aws_access_key_id", "aws_secret_access_key",
                         "aws_session_token"});
}

class IniParser {
 public:
  void take(std::string_view whole_line, const Place& place) {
    const std::string_view line = trimmed(whole_line);
    if (line.empty() || line.find_first_of("#;") == 0) return;
    const std::size_t indent = line.data() - whole_line.data();
    const bool is_indented = !key_.empty() && indent > key_indent_;

    if (line.starts_with('[') && line.find(']') != std::string_view::npos) {
      open_section(std::string(line.substr(1, line.rfind(']') - 1)), place);
      section_->is_swallowed |= is_indented;
    } else if (is_indented && section_->values[key_].empty()) {
      take_member(line, place);
    } else if (is_indented && !takes_one_line(key_)) {
      section_->values[key_].append(" ").append(line);
      if (const auto pair = pair_in(line)) section_->misindented[to_lower(pair->key)] = place;
    } else if (const auto pair = pair_in(line); pair && section_ != nullptr) {
      key_ = to_lower(pair->key);
      key_indent_ = indent;
      section_->values[key_] = pair->value;
    }
  }

  std::vector<IniSection> finish() {
    for (IniSection& section : sections_) {
      const IniSection own = section;
      section.overlay(defaults_);
      section.overlay(own);
    }
    return std::move(sections_);
  }

 private:
  void open_section(const std::string& title, const Place& place) {
    key_.clear();
    if (title == "DEFAULT") {
      section_ = &defaults_;
      return;
    }
    const auto known = std::ranges::find(sections_, title, &IniSection::title);
    section_ =
        known != sections_.end() ? &*known : &sections_.emplace_back(IniSection{title, place});
  }

  // The key above has no value. It may be a group, or its value may have slipped to this line.
  void take_member(std::string_view line, const Place& place) {
    section_->misindented[key_] = place;
    if (const auto pair = pair_in(line)) section_->values[key_ + '.' + pair->key] = pair->value;
  }

  std::vector<IniSection> sections_;
  IniSection defaults_;
  IniSection* section_ = nullptr;
  std::string key_;
  std::size_t key_indent_ = 0;
};

}  // namespace

std::optional<std::string> IniSection::find(const std::string& key) const {
  const auto known = values.find(key);
  if (known != values.end() && !known->second.empty()) return known->second;
  if (const auto slip = misindented.find(key); slip != misindented.end()) {
    throw Error(ErrorKind::usage,
                "this line is indented further than the key above it, so AWS's "
                "tools do not read it as the value of " +
                    key)
        .with_remedy("Write '" + key + " = ...' on one line, and do not indent it")
        .at(slip->second);
  }
  return known == values.end() ? std::nullopt : std::optional(known->second);
}

void IniSection::overlay(const IniSection& other) {
  std::erase_if(values, [&](const auto& entry) {
    return other.values.contains(entry.first.substr(0, entry.first.find('.')));
  });
  values.insert(other.values.begin(), other.values.end());
  misindented.insert(other.misindented.begin(), other.misindented.end());
}

std::vector<IniSection> parse_ini(std::string_view text, const std::string& path) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  IniParser parser;
  Place place{path};
  for (const std::string_view line : split(text, '\n')) {
    ++place.line;
    // Python ends a line at a lone carriage return too.
    for (const std::string_view part : split(line, '\r')) parser.take(part, place);
  }
  return parser.finish();
}

}  // namespace singerlake
