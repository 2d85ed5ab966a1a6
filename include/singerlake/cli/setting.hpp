#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

enum class SettingType : std::uint8_t {
  text,
  path,
  names,
  time,
  zone,
  choice,
  boolean,
  count,
  size,
  duration,
  object,
};

// One row of a program's table of settings, from which its flags, its config file's keys and its
// help all come.
struct Setting {
  std::string name;
  SettingType type;
  std::string help;
  std::string default_text;  // As a flag would spell it. Empty if there is none.
  std::vector<std::string> choices;
  std::int64_t least = 1;  // Of a count or a size.
  bool required = false;
  bool is_flag = true;  // If not, it is only let through from a config that is shared with the tap.

  // "--start-date". A list's flag is repeated, and so is singular: "--stream".
  std::string flag() const;
  // "PATH", "merged|as_written"
  std::string placeholder() const;

  // The value that the text of a flag stands for. It is not yet checked.
  Json from_text(std::string_view text) const;
  // Returns what a value in a config file stands for. Templates write every value as a string, as
  // in "1000" and "true", and some tools write a whole number as 1000.0.
  Json normalize(const Json& value) const;
  // Throws ErrorKind::usage, naming the setting and what it takes.
  void check(const Json& value) const;
};

using SettingsTable = std::vector<Setting>;

}  // namespace singerlake
