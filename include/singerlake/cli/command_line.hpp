#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/base/error.hpp"
#include "singerlake/cli/settings.hpp"

namespace singerlake {

// A flag that is not a setting.
struct Flag {
  std::string names;        // "-c,--config". The last is the key in CommandLine::flags.
  std::string placeholder;  // Empty if it takes no value; in [brackets] if that is optional.
  std::string help;
};

struct Program {
  std::string name;
  std::string description;
  std::vector<std::string> examples;
  std::vector<std::string> capabilities;
  std::vector<Flag> flags;
  SettingsTable settings;
  // Of the variables that --config ENV reads. A later prefix wins.
  std::vector<std::string> environment_prefixes;
  std::vector<Flag> commands;
};

struct CommandLine {
  // For each flag that was given, one value for each time: empty where it had none.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;
  Json settings = Json::object();

  bool has(std::string_view flag) const { return flags.contains(flag); }
  std::vector<std::string> all(std::string_view flag) const;
  std::optional<std::string> last(std::string_view flag) const;
};

// `arguments` start after the program's name. Throws ErrorKind::usage.
CommandLine parse_command_line(const Program& program, std::vector<std::string> arguments);

// Returns the error for a missing or unknown command. `given` is the word in its place, or empty.
Error missing_command(const Program& program, const std::string& given);

std::string help_text(const Program& program);

}  // namespace singerlake
