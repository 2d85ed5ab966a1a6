#pragma once

#include <optional>
#include <string>
#include <vector>

#include "singerlake/s3/ini_file.hpp"
#include "singerlake/s3/variables.hpp"

namespace singerlake {

// The selected profile, as it stands in AWS's shared config and credentials files.
struct SharedProfile {
  std::string name;
  // The two files are also kept apart, because their access keys have different ranks.
  IniSection in_config_file;
  IniSection in_credentials_file;
  IniSection merged;  // Where both files have a key, the credentials file wins.
  std::vector<IniSection> config_sections;
  std::vector<std::string> warnings;

  // `setting` is the value of s3_profile. Throws ErrorKind::usage if a profile is named but is in
  // neither file, or if a file cannot be read.
  static SharedProfile load(const std::string& setting, const Variables& variables);

  // Returns the [services NAME] section that the profile refers to, or an empty one if it refers
  // to none. Throws ErrorKind::usage if that section is missing.
  IniSection services() const;
};

// Returns the text of a file of AWS settings or secrets, or nullopt if there is no such file.
// Throws ErrorKind::usage if it cannot be read.
std::optional<std::string> read_aws_file(const std::string& path);

}  // namespace singerlake
