#pragma once

#include <functional>
#include <string>
#include <vector>

#include "singerlake/cli/program_main.hpp"

namespace singerlake {

// One command of `singerlake`.
struct Command {
  std::string name;
  Program program;
  std::function<void(const Invocation&)> body;
};

std::vector<Command> singerlake_commands();
// `singerlake` with no command, or an unknown one.
Program singerlake_program(const std::vector<Command>& commands);

}  // namespace singerlake
