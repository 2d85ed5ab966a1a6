#pragma once

#include <cstdint>

namespace singerlake {

// `portable` uses neither AVX2 nor ISA-L. It is what other processors run, and tests ask for it.
enum class CodePath : std::uint8_t { fastest, portable };

#ifdef __x86_64__
inline bool uses_avx2(CodePath path) {
  return path == CodePath::fastest && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("bmi2");
}
#endif

}  // namespace singerlake
