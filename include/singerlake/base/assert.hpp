#pragma once

namespace singerlake {

[[noreturn, gnu::cold]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace singerlake

// States an invariant or a precondition. It is checked in every build, so that the programs we
// test are the programs we ship, and a broken invariant ends a run before it writes wrong data.
// Never use it for input, and keep the condition cheap.
#define ASSERT(condition) \
  ((condition) ? void() : ::singerlake::fail_assertion(#condition, __FILE_NAME__, __LINE__))
