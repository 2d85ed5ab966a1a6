#pragma once

#include <optional>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The merge of two versions that are one anyOf, oneOf or allOf, annotations and null aside, or of
// which one is only null. Nothing for any other two.
//
// It keeps its branches, because targets read the first or none. Made flat, it would give another
// column in a run that merges than in one that meets a single version.
std::optional<Json> unchanged_choice(const Json& older, const Json& newer);

}  // namespace singerlake
