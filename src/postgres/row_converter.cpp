#include "singerlake/postgres/row_converter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/postgres/binary_copy.hpp"

namespace singerlake::postgres {
namespace {

std::int64_t milliseconds_of(Instant time) {
  return (time.seconds * 1000) + (time.nanoseconds / 1'000'000);
}

class SegmentConverter {
 public:
  SegmentConverter(Segment& segment, const UtcOffsets& zone, const LoadOptions& options,
                   Instant started)
      : segment_(segment),
        format_(*segment.format),
        writer_(segment.rows),
        cells_(writer_, zone, options.replaces_nul),
        started_(std::to_string(milliseconds_of(started))) {}

  void convert(std::size_t index) {
    Record& record = segment_.records[index];
    record.row_offset = segment_.rows.size();
    if (auto bad = write_row(record)) {
      bad->index = index;
      segment_.bad_records.push_back(std::move(*bad));
      segment_.rows.resize(record.row_offset);
    }
    record.row_size = segment_.rows.size() - record.row_offset;
  }

 private:
  std::optional<BadRecord> write_row(Record& record) {
    if (const auto& validator = segment_.version->validator) {
      if (const auto violation = validator->check(record.record))
        return BadRecord{.cause = violation->describe()};
    }
    find_values(record.record);
    writer_.begin_row(format_.columns.size());
    std::optional<BadRecord> too_narrow;
    std::size_t cells = 0;
    for (const std::size_t index : format_.cell_order) {
      const Column& column = format_.columns[index];
      const std::string_view value = column.source == ColumnSource::record
                                         ? values_[index]
                                         : metadata(column.source, record, values_[index]);
      if (++cells <= format_.key_count && value == "null")
        return BadRecord{.cause = fmt::format("the key '{}' is missing or null", column.name)};
      if (const auto misfit = cells_.convert(value, column)) {
        BadRecord bad{0, &column, fmt::format("{} {}", excerpt(value), misfit->reason),
                      misfit->wider};
        if (!misfit->wider) return bad;
        // No column is widened for a record that another column refuses, so the rest is checked.
        if (!too_narrow) too_narrow = std::move(bad);
      }
      if (cells == format_.key_count) record.key_size = segment_.rows.size() - record.row_offset;
    }
    return too_narrow;
  }

  void find_values(std::string_view record) {
    values_.assign(format_.columns.size(), "null");
    std::size_t index = 0;  // Records mostly follow their schema's order, so this is tried first.
    for (json::Parts parts(record); const auto part = parts.next();) {
      const std::string_view name = json::unquote(part->quoted_key, name_);
      if (index == format_.columns.size() || format_.columns[index].name != name) {
        const auto known = format_.index_of.find(name);
        if (known == format_.index_of.end()) {
          note_undeclared(name, part->value);
          continue;
        }
        index = known->second;
      }
      values_[index++] = part->value;
    }
  }

  void note_undeclared(std::string_view name, std::string_view value) {
    constexpr std::size_t most_names = 20;
    if (value != "null" && !is_metadata_column(name) &&
        segment_.undeclared_properties.size() < most_names)
      segment_.undeclared_properties.insert(excerpt(name));
  }

  // The rows of a batch file bring their own metadata, as they do for target-postgres.
  std::string_view metadata(ColumnSource source, const Record& record, std::string_view own) {
    if (segment_.is_from_batch_file && (source != ColumnSource::table_version || own != "null"))
      return own;
    if (source == ColumnSource::time_extracted)
      return record.time_extracted.empty() ? "null" : record.time_extracted;
    if (source == ColumnSource::table_version)
      return record.table_version.empty() ? "null" : record.table_version;
    if (source == ColumnSource::start_milliseconds) return started_;
    if (const std::int64_t now = milliseconds_of(record.received);
        std::exchange(clock_, now) != now) {
      clock_time_ = '"' + to_string(record.received) + '"';
      clock_milliseconds_ = std::to_string(now);
    }
    return source == ColumnSource::clock ? clock_time_ : clock_milliseconds_;
  }

  Segment& segment_;
  const RowFormat& format_;
  BinaryCopyWriter writer_;
  CellConverter cells_;
  std::vector<std::string_view> values_;  // By column.
  std::string name_;
  std::string started_;
  std::int64_t clock_ = -1;  // The two below spell this millisecond in JSON.
  std::string clock_time_;
  std::string clock_milliseconds_;
};

}  // namespace

void RowConverter::convert(Segment& segment) const {
  segment.format = segment.version->format();
  segment.rows.clear();
  segment.bad_records.clear();
  std::size_t likely_size = 0;
  for (const Record& record : segment.records)
    likely_size += record.record.size() + (8 * segment.format->columns.size());
  segment.rows.reserve(likely_size);
  SegmentConverter converter(segment, zone_, options_, started_);
  for (std::size_t index = 0; index < segment.records.size(); ++index) converter.convert(index);
}

std::string describe(const Segment& segment, const Record& record) {
  std::string text = fmt::format("stream '{}'", excerpt(segment.version->stream));
  const char* separator = ", key ";
  for (const std::string& key : segment.version->keys) {
    const std::string_view value = json::find_member(record.record, key);
    if (!value.empty())
      text += fmt::format("{}{}={}", std::exchange(separator, " "), key, excerpt(value));
  }
  return text;
}

}  // namespace singerlake::postgres
