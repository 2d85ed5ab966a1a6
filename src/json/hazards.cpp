#include "singerlake/json/hazards.hpp"

#include <optional>

#include "singerlake/base/unicode.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

constexpr std::size_t escape_size = 6;

// Returns the code unit of the \uXXXX escape at the front of `text`, if there is one.
std::optional<char32_t> escaped_unit(std::string_view text) {
  return text.starts_with("\\u") ? std::optional(json::hex_value(text.substr(2))) : std::nullopt;
}

// `text` starts with a backslash. Returns the length of that escape, counting a surrogate pair as
// one escape.
std::size_t check_escape(std::string_view text,
                         const std::function<void(Hazard, std::string_view)>& visit) {
  const auto unit = escaped_unit(text);
  if (!unit) return 2;
  const char32_t next = escaped_unit(text.substr(escape_size)).value_or(0);
  if ((*unit & 0xFC00U) == 0xD800 && (next & 0xFC00U) == 0xDC00) return 2 * escape_size;
  if (*unit == 0) visit(Hazard::nul, text.substr(0, escape_size));
  if (is_surrogate(*unit)) visit(Hazard::lone_surrogate, text.substr(0, escape_size));
  return escape_size;
}

}  // namespace

void find_hazards(std::string_view text,
                  const std::function<void(Hazard, std::string_view)>& visit) {
  for (bool is_in_string = false; !text.empty();) {
    std::size_t size = 1;
    if (text.front() == '"') {
      is_in_string = !is_in_string;
    } else if (text.front() == '\\') {
      size = check_escape(text, visit);
    } else if (!is_in_string &&
               (text.front() == 'N' || text.front() == 'I' || text.starts_with("-I"))) {
      size = json::first_value(text).size();
      visit(Hazard::non_finite_number, text.substr(0, size));
    }
    text.remove_prefix(size);
  }
}

}  // namespace singerlake
