#include "singerlake/singer/conditions.hpp"

#include "singerlake/base/assert.hpp"
#include "singerlake/json/pointer.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {

void Conditions::add(const PropertyPath& path, const Json& wanted) {
  ASSERT(!path.empty());
  Condition condition{{path.begin() + 1, path.end()}};
  std::string scratch;
  for (const Json& value : wanted.is_array() ? std::span(wanted.items()) : std::span(&wanted, 1)) {
    std::string exact;
    append_exact_value(exact, to_string(value), scratch);
    condition.exact_values.insert(std::move(exact));
  }
  properties_.push_back(path.front());
  conditions_.push_back(std::move(condition));
}

bool Conditions::all_hold_for(std::span<const std::string_view> values, Scratch& scratch) const {
  ASSERT(values.size() == conditions_.size());
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    const std::string_view value = json::follow_steps(values[i], conditions_[i].nested);
    scratch.exact.clear();
    append_exact_value(scratch.exact, value.empty() ? "null" : value, scratch.unquoted);
    if (!conditions_[i].exact_values.contains(scratch.exact)) return false;
  }
  return true;
}

}  // namespace singerlake
