// What the commands of `singerlake` have in common.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "singerlake/cli/commands.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/tap_program.hpp"
#include "singerlake/inspect/page.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Each of `examples` is what follows the command's name.
Command lake_command(const std::string& name, std::string description,
                     std::vector<std::string> examples, std::vector<Flag> flags,
                     std::function<void(const Invocation&)> body,
                     SettingsTable settings = settings_for_inspection());

Flag json_flag();

// The lake, opened as a replay with the same settings would open it, and a page for the result.
class OpenLake {
 public:
  // `call` must outlive this.
  explicit OpenLake(const Invocation& call);

  const Settings& settings() const { return settings_; }
  ReplayContext context() {
    return {*store_, options_, workers_, call_.log, progress_, call_.stop};
  }
  std::string absolute_path() const;

  void show_text(const std::string& text);
  // Prints `json` if --json was given, and otherwise the page.
  void show(const Json& json);

  Page page;

 private:
  const Invocation& call_;
  Settings settings_;
  ReplayOptions options_;
  std::unique_ptr<Store> store_;
  Workers workers_;
  Progress progress_;
  std::optional<ProgressBar> bar_;
};

}  // namespace singerlake
