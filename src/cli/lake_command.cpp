#include "singerlake/cli/lake_command.hpp"

#include <unistd.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

Terminal terminal_of_stdout() {
  std::optional<std::string> locale;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (!locale) locale = environment_variable(name);
  }
  return {.has_colour = ::isatty(STDOUT_FILENO) != 0 && !environment_variable("NO_COLOR") &&
                        environment_variable("TERM") != "dumb",
          .has_unicode = letters_of(locale.value_or("")).find("utf8") != std::string::npos};
}

}  // namespace

Command lake_command(const std::string& name, std::string description,
                     std::vector<std::string> examples, std::vector<Flag> flags,
                     std::function<void(const Invocation&)> body, SettingsTable settings) {
  for (std::string& example : examples) example.insert(0, "singerlake " + name + ' ');
  return {name,
          {.name = "singerlake " + name,
           .description = std::move(description),
           .examples = std::move(examples),
           .flags = with_common_flags(std::move(flags)),
           .settings = std::move(settings),
           .environment_prefixes = {"TAP_SINGERLAKE_"}},
          std::move(body)};
}

Flag json_flag() {
  return {"--json", "", "Print one JSON object, for programs."};
}

OpenLake::OpenLake(const Invocation& call)
    : page(terminal_of_stdout()),
      call_(call),
      settings_(load_settings(call)),
      options_(reading_options(settings_, call)),
      store_(open_lake(settings_, call.log, call.stop)),
      workers_(options_.resources),
      bar_(std::in_place, progress_, call.log, true) {}

std::string OpenLake::absolute_path() const {
  return absolute_lake(settings_);
}

void OpenLake::show_text(const std::string& text) {
  bar_.reset();
  call_.output.write(text);
}

void OpenLake::show(const Json& json) {
  show_text(call_.command_line.has("--json") ? to_string(json, JsonStyle::pretty) + '\n'
                                             : page.text());
}

}  // namespace singerlake
