// A template checks JSON texts that all have the same shape, faster than a parser can.
//
// It is made from one valid sample, in which the caller marks some values as holes. All other bytes
// are fixed:
//
//   sample:    {"id":7,"name":"Ann"}
//   template:  {"id":_,"name":_}
//
// A text fits if it has exactly the fixed bytes, and one valid JSON value in each hole. That is a
// full check, and not a guess: if you replace a value in valid JSON with another valid value, the
// result is valid JSON with the same structure around it. A hole accepts a value of any type. A
// text that does not fit may still be valid, for example with its keys in another order, so the
// caller must then parse it.
//
// The fixed bytes are stored as steps of up to 16 bytes, and fits() compares each step as two
// masked 64-bit words. Keys and punctuation therefore cost almost nothing. Only the values go
// through json::Checker, and their positions come out as a by-product.
//
// The price is that those loads may run past the end of the text, so it needs padding. Large nested
// values also gain nothing, since all of a hole is checked in the ordinary way.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace singerlake::json {

// Only one thread may use a template, because fits() stores its results in it.
class Template {
 public:
  // This many readable bytes must follow each text that is passed to fits().
  static constexpr std::size_t padding = 32;

  Template() = default;
  // `sample` must be valid JSON. `holes` must be views of values within it, in order, and each must
  // be nested in at most `depth` containers.
  Template(std::string_view sample, std::span<const std::string_view> holes, std::size_t depth);

  bool fits(std::string_view text);

  // These two describe the text of the last call to fits(), which must have returned true.
  std::span<const std::string_view> values() const { return values_; }
  bool has_non_finite_number() const { return has_non_finite_number_; }

 private:
  // Up to 16 fixed bytes, as two words. The masks clear the bytes past `size`.
  struct Step {
    std::array<std::uint64_t, 2> bytes{};
    std::array<std::uint64_t, 2> mask{};
    std::size_t size = 0;
    bool hole_follows = false;
  };
  void add_steps(std::string_view fixed);

  std::vector<Step> steps_;
  std::size_t depth_ = 0;
  std::vector<std::string_view> values_;
  bool has_non_finite_number_ = false;
};

}  // namespace singerlake::json
