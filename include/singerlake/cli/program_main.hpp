#pragma once

#include <functional>
#include <stop_token>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/log.hpp"
#include "singerlake/cli/command_line.hpp"

namespace singerlake {

// What a program is given to work with.
struct Invocation {
  const Program& program;
  const CommandLine& command_line;
  ByteSink& output;
  Log& log;
  std::stop_token stop;
};

// Does what every program does around its `body`: flags, --help and --about, signals, and the
// one mapping from errors to a fatal line and an exit code, which it returns.
int program_main(const Program& program, int argc, char** argv,
                 const std::function<void(const Invocation&)>& body);

}  // namespace singerlake
