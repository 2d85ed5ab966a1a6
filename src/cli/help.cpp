#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/cli/command_line.hpp"

namespace singerlake {
namespace {

constexpr std::size_t width = 80;

std::string wrapped(std::string_view text, std::string_view indent) {
  std::string result(indent);
  std::size_t line_start = 0;
  for (const std::string_view word : split(text, ' ')) {
    if (result.size() - line_start + 1 + word.size() > width) {
      line_start = result.size() + 1;
      result.append("\n").append(indent);
    } else if (result.size() > indent.size()) {
      result += ' ';
    }
    result += word;
  }
  return result + '\n';
}

std::string entry(std::string_view names, const std::string& placeholder, std::string_view help) {
  std::string text = " ";
  for (const std::string_view name : split(names, ',')) {
    text.append(text.size() > 1 ? ", " : " ").append(name);
  }
  if (!placeholder.empty()) text.append(" ").append(placeholder);
  return text + '\n' + wrapped(help, "      ");
}

}  // namespace

std::string help_text(const Program& program) {
  std::string text = wrapped(program.name + ": " + program.description, "") + "\nExamples:\n";
  for (const std::string& example : program.examples) text += fmt::format("  {}\n", example);

  if (!program.commands.empty()) text += "\nCommands:\n";
  for (const Flag& command : program.commands) text += entry(command.names, "", command.help);
  text += "\nOptions:\n";
  for (const Flag& flag : program.flags) text += entry(flag.names, flag.placeholder, flag.help);

  if (!program.settings.empty())
    text += "\nSettings (in a config file, --temp-dir is \"temp_dir\"; a flag beats a file):\n";
  for (const Setting& setting : program.settings) {
    if (!setting.is_flag) continue;
    std::string help = setting.help;
    if (setting.required) help += " Required.";
    if (!setting.default_text.empty()) help += fmt::format(" Default: {}.", setting.default_text);
    text += entry(setting.flag(), setting.placeholder(), help);
  }
  return text + fmt::format("\nThe reference is `man {}`.\n", split(program.name, ' ').front());
}

}  // namespace singerlake
