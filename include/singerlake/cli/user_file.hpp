#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "singerlake/catalog/catalog.hpp"

namespace singerlake {

// Gives `parse` the text, without any byte order mark, of a small file named on the command line.
// An Error from either becomes ErrorKind::usage, and names the file by its `role`: "config".
void read_user_file(const std::string& path, std::string_view role, const std::stop_token& stop,
                    const std::function<void(std::string_view text)>& parse);

// Reads a catalog as read_user_file() would, but without holding all its text.
Catalog read_catalog(const std::string& path, const std::stop_token& stop);

// Replaces or creates the file in one step, so that a failure leaves it as it was.
void replace_user_file(const std::string& path, std::string_view text);

}  // namespace singerlake
