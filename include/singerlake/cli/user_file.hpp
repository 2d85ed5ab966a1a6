// Reads the small files that users name on the command line. A fault is ErrorKind::usage, and its
// message names the file by its `role`, such as "config".
#pragma once

#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

// Without its byte order mark.
std::string read_user_file(const std::string& path, std::string_view role);

Json read_json_object(const std::string& path, std::string_view role);

}  // namespace singerlake
