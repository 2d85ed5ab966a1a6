#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/template.hpp"
#include "singerlake/singer/envelope.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// Reads RECORD lines that differ from a sample only in their time and in the values of the
// record's properties, as the rows of a table do. For one thread.
class RecordTemplate {
 public:
  RecordTemplate() = default;
  RecordTemplate(const RecordTemplate&) = delete;
  RecordTemplate& operator=(const RecordTemplate&) = delete;
  ~RecordTemplate() = default;

  // Takes a checked RECORD with no NaN or Infinity as the sample, unless a template would not pay
  // for it.
  void make_from(std::string_view line);
  // Null if the line does not fit. It must be followed by json::Template::padding readable bytes.
  const Envelope* read(std::string_view line);

  // Tells one sample from another, for those who keep what they have worked out from names().
  std::uint64_t edition() const { return edition_; }
  std::span<const std::string> names() const { return names_; }

  // These are parts of the line that has just fitted. An index is one into names().
  std::string_view value(std::size_t index) const { return holes_.values()[first_value_ + index]; }
  std::string_view member(std::size_t index) const {
    const std::string_view text = value(index);
    return {text.data() - key_sizes_[index], key_sizes_[index] + text.size()};
  }
  std::string_view record() const;

 private:
  void find_holes();

  std::string sample_;
  LenientParser parser_;
  Envelope envelope_;  // It points into the two above.
  json::Template holes_;
  std::uint64_t edition_ = 0;

  std::vector<std::string> names_;
  std::vector<std::size_t> key_sizes_;  // From a member's first byte to its value.
  std::size_t record_head_size_ = 0;    // From the opening brace to the first value.
  std::size_t record_tail_size_ = 0;
  std::size_t first_value_ = 0;  // These two are indexes of holes.
  std::optional<std::size_t> time_;
};

// A checked RECORD line, and the template that it has just fitted, if any. With one, the parts of
// the line need no search.
struct RecordLine {
  std::string_view text;
  const RecordTemplate* fitted = nullptr;
};

// Finds parts of a RECORD line. Where a name is repeated the last counts, as in targets.

std::string_view record_in(RecordLine line);

// Makes `values` the JSON text of each of these top-level properties: empty where it is absent.
void find_properties(RecordLine line, std::span<const std::string> names,
                     std::vector<std::string_view>& values);

// Whether none of these is absent or null. It is quicker, since it stops at the first of each.
bool has_values_for(RecordLine line, std::span<const std::string> names);

}  // namespace singerlake
