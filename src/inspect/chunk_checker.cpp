#include "singerlake/inspect/chunk_checker.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>

#include <fmt/core.h>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/skip.hpp"
#include "singerlake/lake/chunk_name.hpp"
#include "singerlake/singer/hazards.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/record_parts.hpp"
#include "singerlake/singer/schema_merge.hpp"
#include "singerlake/singer/schema_types.hpp"

namespace singerlake {
namespace {

// A number past 63 bits has 19 digits, and so fills at least one of the text's 8-byte words.
bool may_hold_big_integer(std::string_view text) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  for (std::size_t at = 0; at + 8 <= text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    if ((word & (0xF0 * each_byte)) != 0x30 * each_byte) continue;
    std::size_t begin = at;
    std::size_t end = at;
    while (begin > 0 && is_digit(text[begin - 1])) --begin;
    while (end < text.size() && is_digit(text[end])) ++end;
    if (end - begin >= 19) return true;
  }
  return false;
}

// As Python writes one: 1.0 or 1e+19.
bool may_hold_whole_float(std::string_view line) {
  const char* const end = line.data() + line.size();
  // A checked line neither starts nor ends with one of these.
  for (const char* at = line.data(); (at = json::find_any<'.', '+'>(at, end)) < end; ++at) {
    if (*at == '+' ? at[-1] == 'e' || at[-1] == 'E' : at[1] == '0' && !is_digit(at[2])) return true;
  }
  return false;
}

bool is_past_63_bits(std::string_view value) {
  return std::is_gt(json::compare_numbers(value, "9223372036854775807")) ||
         std::is_lt(json::compare_numbers(value, "-9223372036854775808"));
}

std::vector<std::string> integer_properties(const Json& schema) {
  return properties_where(schema, [](const Json& property) {
    return TypeSet(flatten_schema(property)).describe() == "integer";
  });
}

}  // namespace

void ChunkChecker::start_over() {
  findings = {};
  sightings = {};
  records = 0;
}

void ChunkChecker::on_schema(const SchemaMessage& version) {
  if (first_stream_ == nullptr) first_stream_ = version.stream;
  sightings.note_schema(version);
}

void ChunkChecker::on_message(const TimedMessage& message) {
  sightings.note_message(message);
  Rules& rules = rules_for(*message.label);
  if (rules.is_misfiled) note(Finding::wrong_stream, message, "");
  if (!rules.is_selected) return;

  const auto range = options_.trusted_range(chunk_);
  if (range && range->clamp(message.time) != message.time)
    note(Finding::outside_range, message, "its time is " + to_string(message.time));
  if (message.label->type != MessageType::record || !options_.window.contains(message.time)) return;

  if (rules.renames != nullptr) rules.renames->apply_to_line(message.line, renamed_);
  ++records;
  check_record(message, message.with_stencil(rules.renames != nullptr ? renamed_ : message.line),
               rules);
}

bool ChunkChecker::on_bad_line(const Place& place, const Error& cause, MessageReader& /*reader*/) {
  const std::string_view text = cause.what();
  // A cause quotes the line only after one of these.
  const std::string likeness(text.substr(0, text.find_first_of(":'\"0123456789")));
  findings.add({is_record_before_schema(cause) ? Finding::no_schema_first : Finding::bad_line,
                listing_.tap_id, "", likeness},
               {chunk_.key, place.line}, text);
  return true;
}

ChunkChecker::Rules& ChunkChecker::rules_for(const Label& label) {
  const auto [known, is_new] = rules_.try_emplace(&label);
  if (is_new) {
    const std::string& stream = label.stream->name;
    known->second = {StreamFilter(options_).selects(stream), is_misfiled(stream),
                     options_.renames.find(stream)};
  }
  return known->second;
}

// Writers respell names for paths in many ways, so one that is akin passes, unless another shelf
// has the stream's very name.
bool ChunkChecker::is_misfiled(const std::string& stream) const {
  const Shelf& shelf = listing_.shelves[chunk_.shelf];
  if (shelf.name().empty()) return false;
  const auto contradicts = [&](const std::string& hint) {
    if (hint.empty() || hint == stream || hint == percent_decode(path_part_for(stream)))
      return false;
    const std::string a = letters_of(hint);
    const std::string b = letters_of(stream);
    if (a.find(b) == std::string::npos && b.find(a) == std::string::npos) return true;
    return a != b && std::ranges::any_of(listing_.shelves, [&](const Shelf& other) {
             return other.is_named(stream);
           });
  };
  // Outside a tap's folder, the file's folder may be anything.
  return contradicts(shelf.file_prefix) ||
         (!listing_.tap_id.empty() && contradicts(shelf.folder)) ||
         (chunk_.named_range && first_stream_ != nullptr && first_stream_->name != stream);
}

void ChunkChecker::check_record(const TimedMessage& message, RecordLine line, Rules& rules) {
  const SchemaMessage& version = *message.label->schema;
  if (!has_values_for(line, version.keys))
    note(Finding::missing_key, message, "the key is " + list_for_people(version.keys));
  if (!options_.sanitize && (message.has_non_finite_number || may_hold_hazardous_text(line.text)))
    check_hazards(message, line);

  if (validators_ != nullptr || may_hold_big_integer(line.text) ||
      may_hold_whole_float(line.text)) {
    if (!rules.integers) rules.integers = integer_properties(version.schema());
    const std::vector<std::string>& names = *rules.integers;
    find_properties(line, names, values_);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string_view value = values_[i];
      if (value.empty() || !is_digit(value.back())) continue;
      const bool is_big = is_past_63_bits(value);
      if (!is_big &&
          (value.find_first_of(".eE") == std::string_view::npos || !json::is_whole_number(value)))
        continue;
      note(is_big ? Finding::big_integer : Finding::float_as_integer, message,
           names[i] + " is " + excerpt(value), names[i]);
    }
  }

  if (validators_ == nullptr) return;
  const RecordValidator& validator =
      validators_->try_emplace(&version, version.schema()).first->second;
  if (const auto violation = validator.check(Json::from_checked(record_in(line)))) {
    // Deeper parts of the path may be data, such as indexes.
    const std::string property = violation->path.substr(0, violation->path.find('.'));
    note(Finding::invalid_record, message, violation->describe(),
         version.schema()["properties"].contains(property) ? property : "");
  }
}

void ChunkChecker::check_hazards(const TimedMessage& message, RecordLine line) {
  constexpr std::array kinds{Finding::nul, Finding::lone_surrogate, Finding::non_finite_number};
  std::bitset<kinds.size()> found;
  find_hazards(record_in(line), [&](Hazard hazard, std::string_view /*spelling*/) {
    found.set(static_cast<std::size_t>(hazard));
  });
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (found[i]) note(kinds.at(i), message);
  }
}

void ChunkChecker::note(Finding finding, const TimedMessage& message, std::string_view detail,
                        const std::string& likeness) {
  findings.add({finding, listing_.tap_id, message.label->stream->name, likeness},
               {chunk_.key, message.line_number}, detail);
}

}  // namespace singerlake
