#include "singerlake/base/assert.hpp"

#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

namespace singerlake {

void fail_assertion(const char* condition, const char* file, int line) {
  fmt::print(stderr, "CRITICAL this is a bug in singerlake: {}:{}: assertion failed: {}\n", file,
             line, condition);
  std::abort();
}

}  // namespace singerlake
