// The fastest way to read a RECORD line. MessageParser tries it before simdjson.
//
// Most taps write all rows of a table with the same keys in the same order, so consecutive lines
// differ only in their time and in the values of the record's properties. We parse one such line in
// full, as a sample, and make a json::Template with a hole (_) for each of those values:
//
//   {"type":"RECORD","stream":"users","record":{"id":_,"name":_},"time_extracted":_}
//
// A line that fits is valid JSON, as json/template.hpp explains. Its type, stream and version are
// fixed bytes, so it has the sample's envelope, and only the time has to be read again. If that
// time is not a string without escapes, the line counts as a misfit and is left to the parsers. We
// also learn where each property lies, so later steps such as projection and key lookup need not
// scan the line. docs/performance.md has the gain.
//
// A misfit costs the comparison up to the first difference, on top of the ordinary parse. Making a
// template costs about as much as reading a dozen lines, so MessageParser makes them less often
// when they do not pay off. No template is made from a line that is over 64 KiB or consists mostly
// of nested values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "singerlake/json/template.hpp"
#include "singerlake/singer/envelope.hpp"
#include "singerlake/singer/lenient_parser.hpp"

namespace singerlake {

// Only one thread may use a record template.
class RecordTemplate {
 public:
  RecordTemplate() = default;
  RecordTemplate(const RecordTemplate&) = delete;
  RecordTemplate& operator=(const RecordTemplate&) = delete;
  ~RecordTemplate() = default;

  // Makes `line` the new sample. It must be a checked RECORD with no NaN or Infinity. If the line
  // is not worth a template, the previous sample stays.
  void make_from(std::string_view line);
  // Returns the size of the RECORD at the start of `text` if it fits, and 0 if not. The text must
  // be followed by json::Template::padding readable bytes.
  std::size_t read(std::string_view text) {
    const std::size_t size = template_.fit(text);
    if (size == 0 || (time_ && !template_.is_string_without_escapes(*time_))) return 0;
    envelope_.has_non_finite_number = template_.has_non_finite_number();
    if (time_) {
      const std::string_view quoted = template_.value(*time_);
      (envelope_.time_extracted ? envelope_.time_extracted : envelope_.extracted_at)
          .emplace(quoted.data() + 1, quoted.size() - 2);
    }
    return size;
  }

  // Returns a number that changes with each new sample, so that callers can cache what they derive
  // from names().
  std::uint64_t edition() const { return edition_; }
  std::span<const std::string> names() const { return names_; }

  // These return parts of the line that read() has just accepted. `index` is an index into names().
  const Envelope& envelope() const { return envelope_; }
  std::string_view value(std::size_t index) const { return template_.value(first_value_ + index); }
  std::string_view member(std::size_t index) const {
    const std::string_view text = value(index);
    return {text.data() - key_sizes_[index], key_sizes_[index] + text.size()};
  }
  std::string_view record() const;

 private:
  void find_holes();

  std::string sample_;
  LenientParser parser_;
  Envelope envelope_;  // Its views point into `sample_` and `parser_`.
  json::Template template_;
  std::uint64_t edition_ = 0;

  std::vector<std::string> names_;
  std::vector<std::size_t> key_sizes_;  // The bytes from each member's start to its value.
  std::size_t record_head_size_ = 0;    // The bytes from the record's brace to its first value.
  std::size_t record_tail_size_ = 0;
  std::size_t first_value_ = 0;      // The index of the hole for the record's first property.
  std::optional<std::size_t> time_;  // The index of the hole for the time, if there is one.
};

// A checked RECORD line, and the template that it has just fitted, if any. With a template, the
// parts of the line are found without scanning it.
struct RecordLine {
  std::string_view text;
  const RecordTemplate* fitted = nullptr;
};

// Returns the JSON text of the line's record. Here and in PropertyFinder, the last member wins if a
// name is repeated, as it does in targets.
std::string_view record_in(RecordLine line);

// Looks up the same top-level properties in one record after another. All the records must come
// from one parser.
class PropertyFinder {
 public:
  // The names must stay unchanged until the next call.
  void look_for(std::span<const std::string> names);
  // Returns the JSON text of each property. The view is empty for a property that is absent.
  std::span<const std::string_view> find_in(RecordLine line);

 private:
  void find_by_template(const RecordTemplate& fitted);

  std::span<const std::string> names_;
  std::vector<std::string_view> values_;
  std::optional<std::uint64_t> planned_for_;               // The template's edition.
  std::vector<std::pair<std::size_t, std::size_t>> plan_;  // Our index, and the template's.
};

// Returns whether all the named properties are present and not null. This is faster than
// PropertyFinder, because it stops at the first occurrence of each name.
bool has_values_for(RecordLine line, std::span<const std::string> names);

}  // namespace singerlake
