#include "singerlake/json/check.hpp"

#include "singerlake/json/checker.hpp"

namespace singerlake::json {

Verdict check(std::string_view text) {
  if (text.empty()) text = "";  // A null pointer would read as a failed step.
  Checker checker(text);
  if (const char* at = checker.value(checker.after_space(text.data()), 0)) {
    at = checker.after_space(at);
    if (at != text.data() + text.size()) checker.fail(at, "more text follows the value");
  }
  return checker.verdict;
}

}  // namespace singerlake::json
