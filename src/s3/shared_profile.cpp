#include "singerlake/s3/shared_profile.hpp"

#include <filesystem>
#include <functional>

#include <fmt/core.h>

#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/s3/subprocess.hpp"

namespace singerlake {
namespace {

// Whether a title such as `profile "my dev"` is of that kind and has that name.
bool has_kind_and_name(const std::string& title, std::string_view kind, std::string_view name) {
  const std::vector<std::string> words = split_words(title);
  return title.starts_with(kind) && words.size() == 2 && words[1] == name;
}

// Drops quotes and spare spaces, so that ` profile  "dev" ` gives `profile dev`.
std::string tidied(std::string_view title) {
  std::string tidy;
  for (const char c : trimmed(title.substr(0, title.find(']')))) {
    if (c != '"' && c != '\'' && (c != ' ' || !tidy.ends_with(' '))) tidy += c;
  }
  return tidy;
}

// As in botocore, the last section that matches counts. Failing that, a header that only matches
// once it is tidied is accepted, with a warning, because AWS's tools will not see that section.
std::optional<IniSection> section_among(const std::vector<IniSection>& sections,
                                        const std::string& tidy_title,
                                        const std::function<bool(const std::string&)>& matches,
                                        std::vector<std::string>& warnings) {
  std::optional<IniSection> exact;
  std::optional<IniSection> loose;
  for (const IniSection& section : sections) {
    if (!section.is_swallowed && matches(section.title)) exact = section;
    if (matches(tidied(section.title)) || tidied(section.title) == tidy_title) loose = section;
  }
  if (exact || !loose) return exact;
  warnings.push_back(to_string(loose->place) +
                     ": using this section, although AWS's tools overlook it. Remove any spaces "
                     "before its header or just inside the brackets, and in the config file put "
                     "quotes around a name that holds spaces");
  return loose;
}

std::string path_in(const Variables& variables, const std::string& name, const char* usual) {
  return expand_path(variables.contains(name) ? variables.at(name) : usual, variables);
}

std::vector<IniSection> sections_in(const std::string& path) {
  return parse_ini(read_aws_file(path).value_or(""), path);
}

}  // namespace

SharedProfile SharedProfile::load(const std::string& setting, const Variables& variables) {
  const auto variable = [&](const char* name) {
    return std::string(variables.contains(name) ? trimmed(variables.at(name)) : "");
  };
  SharedProfile profile{
      first_set({setting, variable("AWS_DEFAULT_PROFILE"), variable("AWS_PROFILE"), "default"})};
  const std::string& name = profile.name;
  if (setting.empty() && !is_one_of(variable("AWS_PROFILE"), {"", name})) {
    profile.warnings.push_back(
        fmt::format("using the AWS profile '{}' from AWS_DEFAULT_PROFILE, as boto3 does, although "
                    "AWS_PROFILE names another. Unset one of them, or set s3_profile",
                    name));
  }

  const std::string config_path = path_in(variables, "AWS_CONFIG_FILE", "~/.aws/config");
  const std::string credentials_path =
      path_in(variables, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
  profile.config_sections = sections_in(config_path);
  const auto in_config = section_among(
      profile.config_sections, "profile " + name,
      [&](const std::string& title) {
        return has_kind_and_name(title, "profile", name) || (title == "default" && title == name);
      },
      profile.warnings);
  const auto in_credentials = section_among(
      sections_in(credentials_path), name, [&](const std::string& title) { return title == name; },
      profile.warnings);
  if (!in_config && !in_credentials && name != "default") {
    throw Error(ErrorKind::usage, fmt::format("the AWS profile '{}' is in neither {} nor {}", name,
                                              config_path, credentials_path))
        .with_remedy("Check s3_profile, AWS_DEFAULT_PROFILE and AWS_PROFILE");
  }
  profile.merged = profile.in_config_file = in_config.value_or(IniSection());
  profile.in_credentials_file = in_credentials.value_or(IniSection());
  profile.merged.overlay(profile.in_credentials_file);
  return profile;
}

IniSection SharedProfile::services() const {
  const std::string wanted = merged["services"];
  IniSection found;
  for (const IniSection& section : config_sections) {
    if (has_kind_and_name(section.title, "services", wanted)) found = section;
  }
  if (wanted.empty() || !found.values.empty()) return found;
  throw Error(ErrorKind::usage,
              fmt::format("the AWS profile '{}' takes its endpoints from [services {}], but the "
                          "config file has no such section, or it is empty",
                          name, excerpt(wanted)))
      .with_remedy("Add the section, or remove 'services' from the profile");
}

std::optional<std::string> read_aws_file(const std::string& path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  // Opening a pipe can block for ever, and no signal would end that wait.
  if (std::filesystem::is_fifo(status)) {
    throw Error(ErrorKind::usage, path + " is a pipe, which is not read for AWS settings")
        .with_remedy("Put its text in a regular file");
  }
  if (!std::filesystem::is_regular_file(status)) return std::nullopt;
  try {
    return read_whole_file(path);
  } catch (const Error& error) {
    throw Error(ErrorKind::usage, error.what()).at({path});
  }
}

}  // namespace singerlake
