#pragma once

#include <string>

#include "singerlake/cli/command_line.hpp"

namespace singerlake {

// What --about prints, in the Meltano SDK's form. `format` is "json" or "markdown".
// Throws ErrorKind::usage for any other.
std::string about_text(const Program& program, std::string_view format);

}  // namespace singerlake
