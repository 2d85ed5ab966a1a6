// The only file that sees CLI11, which is slow to compile.
#include "singerlake/cli/command_line.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>

#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

CLI::Option* add(CLI::App& app, const std::string& names, const std::string& placeholder) {
  if (placeholder.empty()) return app.add_flag(names);
  return app.add_option(names)
      ->type_size(placeholder.starts_with('[') ? 0 : 1, 1)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

Error unknown_argument(const Program& program, const CLI::App& app, const std::string& argument) {
  if (!argument.starts_with('-')) {
    const bool may_hold_password =
        argument.find("://") != std::string::npos && argument.find('@') != std::string::npos;
    return Error(ErrorKind::usage,
                 "unexpected argument " + (may_hold_password ? "with a URL" : "'" + argument + "'"))
        .with_remedy("Every value follows a flag, as in: " + program.examples.front());
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string flag = excerpt(argument.substr(0, argument.find('=')));
  const std::string nearest(nearest_word(flag, known));
  const bool is_near = nearest.starts_with(flag) || 4 * edit_distance(flag, nearest) <= flag.size();
  return Error(ErrorKind::usage, "unknown flag " + flag)
      .with_remedy(is_near ? "The nearest is " + nearest + "; see --help" : "See --help");
}

Json value_of(const Setting& setting, const std::vector<std::string>& texts) {
  if (texts.size() > 1 && !setting.may_be_replaced) throw given_twice(setting.flag());
  if (setting.type == SettingType::names) return Json::strings(texts);
  if (setting.type == SettingType::boolean && texts.back().empty()) return Json::boolean(true);
  return setting.from_text(texts.back());
}

}  // namespace

std::vector<std::string> CommandLine::all(std::string_view flag) const {
  const auto given = flags.find(flag);
  return given == flags.end() ? std::vector<std::string>() : given->second;
}

std::optional<std::string> CommandLine::last(std::string_view flag) const {
  return has(flag) ? std::optional(all(flag).back()) : std::nullopt;
}

CommandLine parse_command_line(const Program& program, std::vector<std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Flag& flag : program.flags) add(app, flag.names, flag.placeholder);
  for (const Setting& setting : program.settings) {
    if (setting.is_flag) add(app, setting.flag(), setting.placeholder());
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view text = error.what();
    throw Error(ErrorKind::usage, std::string(text.substr(0, text.find(':'))) + " needs a value")
        .with_remedy("See --help");
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::usage, error.what()).with_remedy("See --help");
  }
  if (!app.remaining().empty() && !program.commands.empty())
    throw missing_command(program, app.remaining().front());
  if (!app.remaining().empty()) throw unknown_argument(program, app, app.remaining().front());

  CommandLine result;
  for (const Flag& flag : program.flags) {
    const std::string name(split(flag.names, ',').back());
    if (app.count(name) > 0) result.flags[name] = app.get_option(name)->results();
  }
  for (const Setting& setting : program.settings) {
    if (!setting.is_flag) continue;
    const auto& texts = app.get_option(setting.flag())->results();
    if (!texts.empty()) result.settings.set(setting.name, value_of(setting, texts));
  }
  return result;
}

Error missing_command(const Program& program, const std::string& given) {
  std::vector<std::string> names;
  names.reserve(program.commands.size());
  for (const Flag& command : program.commands) names.push_back(command.names);
  return Error(ErrorKind::usage,
               given.empty() ? "no command is given" : "'" + excerpt(given) + "' is not a command")
      .with_remedy("Start with one of " + list_for_people(names) +
                   ", as in: " + program.examples.front());
}

}  // namespace singerlake
