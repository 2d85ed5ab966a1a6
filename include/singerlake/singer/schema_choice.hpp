#pragma once

#include <optional>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The merge of two versions that are one anyOf or oneOf, annotations and null aside, or of which
// one is only null. Nothing for any other two.
//
// It is kept as it is, because targets pick a column by its first branch. Made flat, it would give
// another column in a run that merges than in one that meets a single version.
std::optional<Json> unchanged_choice(const Json& older, const Json& newer);

}  // namespace singerlake
