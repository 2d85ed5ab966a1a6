#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/catalog/catalog.hpp"
#include "singerlake/json/write.hpp"

// On failure, this shows the text too.
#define CHECK_HOLDS(text, part)                             \
  do {                                                      \
    const auto whole_text = std::string(text);              \
    INFO(whole_text);                                       \
    CHECK(whole_text.find(part) != std::string_view::npos); \
  } while (false)

namespace singerlake::testing {

using Strings = std::vector<std::string>;

// What `action` throws as Error, or "no error".
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// Multiplies a property test's number of seeds, or a count that grows with it, by
// $SINGERLAKE_SEED_FACTOR.
inline int scaled(int count) {
  const double factor = std::stod(environment_variable("SINGERLAKE_SEED_FACTOR").value_or("1"));
  return static_cast<int>(std::ceil(count * factor));
}

// Seeded choices that are the same with every standard library.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

 private:
  std::mt19937_64 engine_;
};

inline Catalog catalog_from(const Json& document) {
  return Catalog([&](const auto& take) { take(to_string(document)); });
}

inline std::string all_of(ByteSource& source) {
  std::string bytes;
  std::string piece(50'000, '\0');
  while (const std::size_t count = source.read(piece)) bytes.append(piece, 0, count);
  return bytes;
}

}  // namespace singerlake::testing
