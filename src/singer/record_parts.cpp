#include "singerlake/singer/record_parts.hpp"

#include <algorithm>

#include "singerlake/json/scan.hpp"

namespace singerlake {

std::string_view record_in(RecordLine line) {
  return line.stencil != nullptr ? line.stencil->record() : json::find_member(line.text, "record");
}

void find_properties(RecordLine line, std::span<const std::string> names,
                     std::vector<std::string_view>& values) {
  values.assign(names.size(), {});
  const auto offer = [&](std::string_view name, std::string_view value) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == name) values[i] = value;
    }
  };
  if (line.stencil != nullptr) {
    const auto present = line.stencil->names();
    for (std::size_t i = 0; i < present.size(); ++i) offer(present[i], line.stencil->value(i));
    return;
  }
  std::string scratch;
  for (json::Parts parts(record_in(line)); const auto part = parts.next();) {
    offer(json::unquote(part->quoted_key, scratch), part->value);
  }
}

bool has_values_for(RecordLine line, std::span<const std::string> names) {
  if (line.stencil != nullptr) {
    const auto present = line.stencil->names();
    return std::ranges::all_of(names, [&](const std::string& name) {
      const std::size_t index = std::ranges::find(present, name) - present.begin();
      return index < present.size() && line.stencil->value(index) != "null";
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
