#pragma once

#include "singerlake/json/value.hpp"

namespace singerlake {

// Declares `properties`, an object of schemas by name, at the top of `schema`.
void add_properties(Json& schema, const Json& properties);

}  // namespace singerlake
