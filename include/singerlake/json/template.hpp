#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace singerlake::json {

// Checked JSON with holes where some of its values stood. A text that has the same bytes between
// the holes, and one sound value in each, is JSON of the same structure. So it is fully checked
// for the price of comparing its keys. For one thread.
class Template {
 public:
  // This many readable bytes must follow a text.
  static constexpr std::size_t padding = 32;

  Template() = default;
  // `holes` are values within `sample`, in order, and each in at most `depth` containers.
  Template(std::string_view sample, std::span<const std::string_view> holes, std::size_t depth);

  bool fits(std::string_view text);

  // These two are of the text that has just fitted.
  std::span<const std::string_view> values() const { return values_; }
  bool has_non_finite_number() const { return has_non_finite_number_; }

 private:
  // Up to 16 fixed bytes, as two words and the masks that hide what lies past them.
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
