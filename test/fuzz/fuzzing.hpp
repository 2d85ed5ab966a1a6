#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace singerlake::testing {

// Each fuzzer defines this.
void try_input(const std::string& input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace singerlake::testing

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  singerlake::testing::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
