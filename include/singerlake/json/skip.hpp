// The innermost steps of scanning checked JSON. They are inline because selection takes some
// thirty of them for each record. Each starts on a part of the text, and returns its end.
#pragma once

#include <cstddef>

#include "singerlake/json/find.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake::json {

inline const char* skip_string(const char* at, const char* end) {
  for (++at; *(at = find_any<'"', '\\'>(at, end)) == '\\';) at += 2;
  return at + 1;
}

inline const char* skip_container(const char* at, const char* end) {
  std::size_t depth = 0;
  do {
    at = find_any<'"', '{', '}', '[', ']'>(at, end);
    if (*at == '"') {
      at = skip_string(at, end);
    } else {
      depth = *at == '{' || *at == '[' ? depth + 1 : depth - 1;
      ++at;
    }
  } while (depth > 0);
  return at;
}

inline const char* skip_value(const char* at, const char* end) {
  if (*at == '"') return skip_string(at, end);
  if (*at == '{' || *at == '[') return skip_container(at, end);
  return find_any<',', '}', ']', ' ', '\t', '\r', '\n'>(at, end);
}

}  // namespace singerlake::json
