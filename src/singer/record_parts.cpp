#include "singerlake/singer/record_parts.hpp"

#include <algorithm>

#include "singerlake/json/scan.hpp"
#include "singerlake/json/skip.hpp"

namespace singerlake {

std::string_view record_in(std::string_view line) {
  std::string scratch;
  std::string_view record;
  for (json::Parts parts(line); const auto part = parts.next();) {
    if (json::unquote(part->quoted_key, scratch) == "record") record = part->value;
  }
  return record;
}

void find_properties(std::string_view line, std::span<const std::string> names,
                     std::vector<std::string_view>& values) {
  values.assign(names.size(), {});
  std::string scratch;
  for (json::Parts parts(record_in(line)); const auto part = parts.next();) {
    const std::string_view name = json::unquote(part->quoted_key, scratch);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == name) values[i] = part->value;
    }
  }
}

bool has_values_for(std::string_view line, std::span<const std::string> names) {
  std::string scratch;
  json::Parts envelope(line);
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
