#include "singerlake/base/environment.hpp"

#include <cstdlib>
#include <string_view>

#include <unistd.h>

namespace singerlake {

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): we set none.
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::vector<std::string> environment_names() {
  std::vector<std::string> names;
  for (const char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  return names;
}

std::string expand_home(const std::string& path) {
  const auto home = environment_variable("HOME");
  return home && path.starts_with("~/") ? *home + path.substr(1) : path;
}

}  // namespace singerlake
