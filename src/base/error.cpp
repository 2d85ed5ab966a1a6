#include "singerlake/base/error.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

namespace singerlake {

std::string to_string(const Place& place) {
  return place.line == 0 ? place.file : fmt::format("{}, line {}", place.file, place.line);
}

// what() is a C string, so a NUL in quoted text would hide the rest of the message.
std::string Error::with_nul_escaped(std::string_view message) {
  std::string text;
  for (const char c : message) text += c == '\0' ? "\\u0000" : std::string_view(&c, 1);
  return text;
}

Error Error::at(const Place& place) const {
  const std::string prefix = to_string(place) + ": ";
  Error placed(kind_, prefix + what());
  placed.flaw_ = flaw_;
  placed.place_size_ = prefix.size() + place_size_;
  return placed;
}

Error Error::with_remedy(std::string_view remedy) const {
  Error advised(kind_, fmt::format("{}. {}", what(), remedy));
  advised.flaw_ = flaw_;
  advised.place_size_ = place_size_;
  return advised;
}

Error system_failure(std::string_view what_failed, int error_number, std::string_view remedy) {
  const bool lacks_descriptors = error_number == EMFILE || error_number == ENFILE;
  if (lacks_descriptors) {
    remedy = "Raise the limit on open files (ulimit -n), or lower the setting threads";
  } else if (error_number == EFBIG) {
    remedy = "Raise the limit on a file's size (ulimit -f), or use a file system for larger files";
  }
  const Error error(
      lacks_descriptors ? ErrorKind::exhausted : ErrorKind::io,
      fmt::format("{}: {}", what_failed, std::generic_category().message(error_number)));
  return remedy.empty() ? error : error.with_remedy(remedy);
}

}  // namespace singerlake
