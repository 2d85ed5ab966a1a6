#include "singerlake/maintain/value_search.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

// Returns a string as Python's json module spells it, without the quotes.
std::string in_ascii(std::string_view escaped) {
  std::string text;
  while (const auto point = escaped.empty() ? std::nullopt : first_code_point(escaped)) {
    escaped.remove_prefix(point->length);
    const auto value = static_cast<std::uint32_t>(point->value);
    if (value < 0x80) {
      text += static_cast<char>(value);
    } else if (value < 0x10000) {
      text += fmt::format("\\u{:04x}", value);
    } else {
      text += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (value >> 10), 0xDC00 + (value & 0x3FF));
    }
  }
  return text;
}

// A rejected line need not be JSON, so values are looked for as text, in their usual spellings.
void add_spellings(const Json& value, std::set<std::string>& spellings) {
  for (const Json& item : value.items()) add_spellings(item, spellings);
  for (const auto& member : value.members()) add_spellings(member.value, spellings);
  if (value.is_number()) spellings.insert(value.text());
  if (!value.is_string() || value.text().empty()) return;
  const std::string quoted = to_string(value);
  const std::string escaped = quoted.substr(1, quoted.size() - 2);
  spellings.insert({value.text(), escaped, in_ascii(escaped)});
}

// The number 42 is not found in 1420.
bool mentions(std::string_view text, const std::string& spelling) {
  for (std::size_t at = 0; (at = text.find(spelling, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + spelling.size();
    const bool continues_a_number =
        (is_digit(spelling.front()) && at > 0 && is_digit(text[at - 1])) ||
        (is_digit(spelling.back()) && end < text.size() && is_digit(text[end]));
    if (!continues_a_number) return true;
  }
  return false;
}

bool may_hold_any(const std::set<std::string>& spellings, const std::string& key,
                  const ReplayContext& lake) {
  try {
    const auto file = lake.store.open(key, lake.store.stat(key));
    Decompressor text;
    text.start(*file);
    LineReader lines(lake.workers.resources.max_line_size);
    lines.start(text);
    for (std::string_view line; !(line = lines.next()).empty();) {
      if (std::ranges::any_of(spellings, std::bind_front(mentions, line))) return true;
      throw_if_stopped(lake.stop);
    }
    return false;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    return true;
  }
}

}  // namespace

std::vector<std::string> files_with_values(const MaintenanceContext& context,
                                           const std::string& tap_id,
                                           const std::vector<StreamFiles>& streams,
                                           const PropertySetting& where) {
  std::set<std::string> spellings;
  for (const auto& [stream, entries] : where.streams) {
    for (const auto& entry : entries) add_spellings(entry.value, spellings);
  }
  std::set<std::string> keys;
  const auto add_if_no_chunk = [&](std::string_view key) {
    if (role_of(key.substr(key.rfind('/') + 1)) != FileRole::chunk) keys.emplace(key);
  };
  const Store& store = context.lake.store;
  store.list_folder("rejected/" + path_part_for(tap_id) + '/', add_if_no_chunk);
  for (const StreamFiles& stream : streams) {
    store.list_folder(stream.folder, add_if_no_chunk);
    // A writer that was killed leaves its unfinished chunk under a hidden name.
    for (const std::string& name : context.store.names_in(stream.folder)) {
      if (name.starts_with('.') && name.ends_with(".tmp")) keys.insert(stream.folder + name);
    }
  }
  std::erase_if(keys, [&](const auto& key) { return !may_hold_any(spellings, key, context.lake); });
  return {keys.begin(), keys.end()};
}

}  // namespace singerlake
