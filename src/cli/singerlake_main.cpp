#include <algorithm>

#include "singerlake/cli/commands.hpp"

namespace singerlake {
namespace {

int run_command(int argc, char** argv) {
  const std::vector<Command> commands = singerlake_commands();
  const auto named = std::ranges::find(commands, argc > 1 ? argv[1] : "", &Command::name);
  if (named != commands.end()) return program_main(named->program, argc - 1, argv + 1, named->body);

  const Program program = singerlake_program(commands);
  return program_main(program, argc, argv,
                      [&](const Invocation& /*call*/) { throw missing_command(program, ""); });
}

}  // namespace
}  // namespace singerlake

int main(int argc, char** argv) {
  return singerlake::run_command(argc, argv);
}
