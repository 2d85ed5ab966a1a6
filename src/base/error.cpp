#include "singerlake/base/error.hpp"

#include <system_error>

#include <fmt/format.h>

namespace singerlake {

std::string to_string(const Place& place) {
  return place.line == 0 ? place.file : fmt::format("{}, line {}", place.file, place.line);
}

Error Error::at(const Place& place) const {
  return {kind_, fmt::format("{}: {}", to_string(place), what())};
}

Error Error::with_remedy(std::string_view remedy) const {
  return {kind_, fmt::format("{}. {}", what(), remedy)};
}

Error system_failure(std::string_view what_failed, int error_number) {
  return {ErrorKind::io,
          fmt::format("{}: {}", what_failed, std::generic_category().message(error_number))};
}

}  // namespace singerlake
