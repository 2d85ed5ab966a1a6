#include "singerlake/inspect/chunk_checker.hpp"

#include <algorithm>
#include <bitset>

#include <fmt/core.h>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/hazards.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {
namespace {

// A target validates a RECORD's version as an integer, but passes the version of an
// ACTIVATE_VERSION to the database unchecked. So "7" is accepted only in the latter.
bool has_unfit_version(const MessageHeader& header) {
  const std::string& version = header.table_version;
  return !version.empty() &&
         (!ColumnFit(ColumnType{ValueType::bigint}).accepts(version) ||
          (header.type == MessageType::record && !json::is_plain_integer(version)));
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
  if (chunk_.rewritten != nullptr) {
    digest_.add(message.line);
    last_line_ = message.line_number;
  }
  sightings.note_message(message);
  Rules& rules = rules_for(*message.header);
  if (rules.is_misfiled) note(Finding::wrong_stream, message, "");
  if (!rules.is_selected) return;

  const auto range = lake_.scope.trusted_range(chunk_);
  if (range && range->clamp(message.time) != message.time)
    note(Finding::outside_range, message, "its time is " + to_string(message.time));
  if (!lake_.scope.window.contains(message.time)) return;
  if (rules.has_unfit_version)
    note(Finding::table_version, message,
         "the version is " + excerpt(message.header->table_version));
  if (rules.load) check_record(message, *rules.load);
}

void ChunkChecker::on_bad_line(const Place& place, const Error& cause, MessageReader& /*reader*/) {
  const bool is_early = cause.flaw() == LineFlaw::record_before_schema;
  findings.add({is_early ? Finding::no_schema_first : Finding::bad_line, listing_.tap_id, "", "",
                cause.flaw()},
               {chunk_.key, place.line}, lake_.transform.without_values(cause).what());
}

bool ChunkChecker::fits_history() const {
  if (chunk_.rewritten == nullptr) return true;
  std::uint64_t lines = 1;
  for (const OriginalChunk& original : chunk_.rewritten->originals) lines += original.line_count;
  return lines == last_line_ && digest_.value() == chunk_.rewritten->digest;
}

ChunkChecker::Rules& ChunkChecker::rules_for(const MessageHeader& header) {
  const auto [known, is_new] = rules_.try_emplace(&header);
  if (is_new) {
    const std::string& stream = header.stream->name;
    Rules& rules = known->second;
    rules.is_selected = lake_.scope.streams.selects(stream);
    rules.is_misfiled = is_misfiled(stream);
    rules.has_unfit_version = has_unfit_version(header);
    if (rules.is_selected && header.type == MessageType::record)
      rules.load.emplace(loads_.check_for(*header.schema));
  }
  return known->second;
}

// Writers respell stream names for paths in many ways. So a similar name is accepted, such as
// public-orders for orders, unless another folder has exactly the stream's name.
bool ChunkChecker::is_misfiled(const std::string& stream) const {
  const StreamFolder& folder = listing_.folders[chunk_.folder_index];
  if (folder.name().empty()) return false;
  const auto contradicts = [&](const std::string& hint) {
    if (hint.empty() || hint == stream || hint == percent_decode(path_part_for(stream)))
      return false;
    const std::string a = letters_of(hint);
    const std::string b = letters_of(stream);
    if (a.find(b) == std::string::npos && b.find(a) == std::string::npos) return true;
    return a != b && listing_.has_folder_named(stream);
  };
  // Outside a raw/<tap_id>/ layout, a file's folder may have any name.
  return contradicts(folder.file_prefix) ||
         (!listing_.tap_id.empty() && contradicts(folder.folder)) ||
         (chunk_.named_range && first_stream_ != nullptr && first_stream_->name != stream);
}

void ChunkChecker::check_record(const TimedMessage& message, LoadCheck::RecordChecker& load) {
  TimedMessage stored = message;
  stored.faults = {};  // Fixing the envelope would only cost a copy.
  const RecordLine sent = message.with_template(transform_.apply(stored));
  ++records;

  const std::vector<std::string>& keys = lake_.transform.keys_of(*message.header->schema);
  if (!has_values_for(sent, keys))
    note(Finding::missing_key, message, "the key is " + list_for_people(keys));
  if (!lake_.transform.sanitize &&
      (message.has_non_finite_number || may_hold_hazardous_text(sent.text)))
    check_hazards(message, sent);
  const bool is_reported = validators_ != nullptr && !check_against_own_schema(message);

  problems_.clear();
  load.check(sent, problems_);
  for (const LoadProblem& problem : problems_) {
    if (is_reported && !problem.is_fixed_by_sanitize &&
        (problem.finding == Finding::failed_validation || problem.finding == Finding::unfit_value))
      continue;
    note(problem.finding, message, problem.detail, problem.property,
         problem.is_fixed_by_sanitize ? Json::object({{"sanitize", Json::boolean(true)}}) : Json());
  }
}

// Returns whether the record is valid.
bool ChunkChecker::check_against_own_schema(const TimedMessage& message) {
  const SchemaMessage& version = *message.header->schema;
  // The version itself has been renamed and masked, and nothing else.
  const std::string_view line = to_own_schema_.mask(message, to_own_schema_.rename(message));
  const RecordValidator& validator = validators_->validator_for(version);
  const auto violation = validator.check(record_in(message.with_template(line)));
  if (!violation) return true;
  // Findings are grouped by top-level property, since deeper parts of the path may be data, such as
  // array indexes.
  const std::string property = violation->path.substr(0, violation->path.find('.'));
  note(Finding::invalid_record, message, violation->describe(),
       version.schema()["properties"].contains(property) ? property : "");
  return false;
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
                        const std::string& property, const Json& settings) {
  findings.add({finding, listing_.tap_id, message.header->stream->name, property},
               {chunk_.key, message.line_number}, detail, settings);
}

}  // namespace singerlake
