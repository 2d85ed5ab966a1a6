#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/cli/command_line.hpp"
#include "singerlake/inspect/page.hpp"

namespace singerlake {
namespace {

std::string wrapped(std::string_view text, std::string_view indent) {
  Page page({});
  page.add(indent).wrap(text);
  return page.text();
}

std::string entry(std::string_view names, const std::string& placeholder, std::string_view help) {
  return fmt::format("  {}{}{}\n{}", fmt::join(split(names, ','), ", "),
                     placeholder.empty() ? "" : " ", placeholder, wrapped(help, "      "));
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
