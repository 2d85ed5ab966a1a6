#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/error.hpp"

namespace singerlake {

// AWS's config and credentials files are in the INI dialect of Python's configparser:
//
//   [profile dev]
//   region = eu-west-1              "key: value" means the same, and keys ignore case.
//   s3 =                            A key with no value opens a group, and the lines that are
//     addressing_style = path       indented further are its members: "s3.addressing_style".
//   credential_process = get-keys   Under a key with a value, such lines continue the value.
//     --account dev
//
// Every section inherits the keys of [DEFAULT]. A file that botocore can read gives the same values
// here. Slips that botocore rejects, such as a repeated key or a byte order mark, are accepted
// where they can only mean one thing.

struct IniSection {
  std::string title;  // Exactly as it stands between the brackets.
  Place place;
  bool is_swallowed = false;  // Its header is so indented that botocore takes it for a value.
  std::map<std::string, std::string> values;
  // Keys that the author probably meant to set, but whose indentation hides them from botocore.
  std::map<std::string, Place> misindented;

  // Returns nullopt if the key is not set. Throws ErrorKind::usage if it is misindented, since
  // either guess at its value could select the wrong account.
  std::optional<std::string> find(const std::string& key) const;
  // The same, but a key that is not set gives an empty string.
  std::string operator[](const std::string& key) const { return find(key).value_or(""); }

  // The keys of `other` replace those of this section, and a group is replaced as a whole.
  void overlay(const IniSection& other);
};

// Returns the sections in the order of their first appearance. `path` is only used in errors.
std::vector<IniSection> parse_ini(std::string_view text, const std::string& path);

}  // namespace singerlake
