#pragma once

#include <initializer_list>
#include <map>
#include <string>

namespace singerlake {

// A copy of the environment. It keeps variables that are set to nothing, since botocore gives some
// of those a meaning: an empty http_proxy turns HTTP_PROXY off.
using Variables = std::map<std::string, std::string>;

Variables variables_of_process();

// Expands $NAME, ${NAME} and a leading ~ or ~user, as botocore does in the paths of its files.
// A name that is not known stays as it is.
std::string expand_path(const std::string& path, const Variables& variables);

// Returns the first of `values` that is not empty, or an empty string.
std::string first_set(std::initializer_list<std::string> values);

}  // namespace singerlake
