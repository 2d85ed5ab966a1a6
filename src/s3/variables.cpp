#include "singerlake/s3/variables.hpp"

#include <algorithm>
#include <array>

#include <pwd.h>
#include <unistd.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

std::string with_variables(std::string path, const Variables& variables) {
  for (std::size_t at = path.find('$'); at != std::string::npos; at = path.find('$', at)) {
    const bool is_braced = path[at + 1] == '{';
    const std::size_t start = at + (is_braced ? 2 : 1);
    std::size_t end = start;
    while (is_letter_or_digit(path[end]) || path[end] == '_') ++end;
    const auto known = variables.find(path.substr(start, end - start));
    if (known == variables.end() || (is_braced && path[end] != '}')) {
      at = end;
    } else {
      path.replace(at, end - at + (is_braced ? 1 : 0), known->second);
      at += known->second.size();
    }
  }
  return path;
}

// An empty `user` means our own. Returns an empty string if the system knows no such user.
std::string home_of(const std::string& user, const Variables& variables) {
  if (user.empty() && variables.contains("HOME")) return variables.at("HOME") + '/';
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16 * kibibyte> text{};
  if (user.empty()) {
    ::getpwuid_r(::getuid(), &entry, text.data(), text.size(), &found);
  } else {
    ::getpwnam_r(user.c_str(), &entry, text.data(), text.size(), &found);
  }
  return found == nullptr ? std::string() : std::string(found->pw_dir) + '/';
}

}  // namespace

Variables variables_of_process() {
  Variables variables;
  for (const std::string& name : environment_names()) {
    variables[name] = environment_variable(name).value_or("");
  }
  return variables;
}

std::string expand_path(const std::string& path, const Variables& variables) {
  std::string expanded = with_variables(path, variables);
  const std::size_t slash = expanded.find('/');
  if (!expanded.starts_with('~') || slash == std::string::npos) return expanded;
  const std::string home = home_of(expanded.substr(1, slash - 1), variables);
  return home.empty() ? expanded : home + expanded.substr(slash + 1);
}

std::string first_set(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? std::string() : *found;
}

}  // namespace singerlake
