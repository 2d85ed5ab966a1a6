#include <algorithm>
#include <map>
#include <set>

#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/columns/column_type.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/replay/emit/batch_format.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {
namespace {

// Targets truncate a RECORD's times to microseconds. A database would round them instead, sometimes
// into the next day.
std::string truncated_to_microseconds(std::string time) {
  const std::size_t point = time.find('.');
  if (point == std::string::npos) return time;
  const std::size_t end = std::min(time.find_first_not_of("0123456789", point + 1), time.size());
  if (const std::size_t kept = point + 7; end > kept) time.erase(kept, end - kept);
  return time;
}

// Converts a time to UTC if it has an offset, which the database would drop. A time in a key is
// always normalized, because the target would treat two spellings of one key as two rows, and the
// database would then refuse them.
std::string respelled_time(std::string_view stored, bool is_key) {
  constexpr std::size_t date_size = 10;
  std::string text = truncated_to_microseconds(std::string(stored));
  const bool has_offset = text.find_first_of("+-", date_size) != std::string::npos;
  const bool has_zone = has_offset || text.ends_with('Z') || text.ends_with('z');
  const auto time = is_key || has_offset ? parse_time(text, TimeZone()) : std::nullopt;
  if (!time || (time->is_canonical && !is_key)) return text;
  text = to_string(time->instant);
  if (!has_zone) text.pop_back();
  return text;
}

using Names = std::set<std::string, std::less<>>;

Names date_time_columns(const Json& schema) {
  const std::vector<std::string> declared = date_time_properties(schema);
  Names names(declared.begin(), declared.end());
  names.emplace("_sdc_deleted_at");  // Targets declare this column themselves.
  return names;
}

// Targets load the rows of a batch file without the processing that they apply to a RECORD. So the
// encoder adds the message's time and table version to each row, and normalizes date-times as the
// target would have.
class JsonRowEncoder : public RowEncoder {
 public:
  using NamesByStream = std::map<const Stream*, Names>;

  // `merged_date_times` names the date-time columns of the streams whose schema is merged. The
  // arguments must outlive the encoder.
  JsonRowEncoder(const Transform& transform, const NamesByStream& merged_date_times)
      : transform_(transform), merged_date_times_(merged_date_times) {}

  std::string_view encode(const TimedMessage& message, std::string_view line) override;

 private:
  const Names& date_times_of(const SchemaMessage& version);
  void append_value(std::string_view name, std::string_view value);

  const Transform& transform_;
  const NamesByStream& merged_date_times_;
  std::map<const SchemaMessage*, Names> date_times_by_version_;
  const SchemaMessage* version_ = nullptr;
  const Names* date_times_ = nullptr;  // This and keys_ belong to version_.
  std::span<const std::string> keys_;
  std::string row_;
  std::string name_scratch_;
  std::string value_scratch_;
};

std::string_view JsonRowEncoder::encode(const TimedMessage& message, std::string_view line) {
  const MessageHeader& header = *message.header;
  if (std::exchange(version_, header.schema) != header.schema) {
    date_times_ = &date_times_of(*version_);
    keys_ = transform_.keys_of(*version_);
  }

  row_ = '{';
  for (json::Parts parts(record_in(message.with_template(line))); const auto part = parts.next();) {
    const std::string_view name = json::unquote(part->quoted_key, name_scratch_);
    if (name == "_sdc_extracted_at" || name == "_sdc_table_version") continue;
    row_.append(part->quoted_key).append(1, ':');
    append_value(name, part->value);
    row_ += ',';
  }
  return row_.append(R"("_sdc_extracted_at":")")
      .append(truncated_to_microseconds(to_string(message.time)))
      .append(R"(","_sdc_table_version":)")
      .append(header.table_version.empty() ? "null" : header.table_version)
      .append(1, '}');
}

const Names& JsonRowEncoder::date_times_of(const SchemaMessage& version) {
  const auto merged = merged_date_times_.find(version.stream);
  if (merged != merged_date_times_.end()) return merged->second;
  const auto [known, is_new] = date_times_by_version_.try_emplace(&version);
  if (is_new) known->second = date_time_columns(version.schema());
  return known->second;
}

void JsonRowEncoder::append_value(std::string_view name, std::string_view value) {
  if (value.starts_with('"') && date_times_->contains(name)) {
    const bool is_key = std::ranges::find(keys_, name) != keys_.end();
    const std::string_view stored = json::unquote(value, value_scratch_);
    if (const std::string time = respelled_time(stored, is_key); time != stored) {
      append_json_string(row_, time);
      return;
    }
  }
  row_ += value;
}

class JsonLinesFormat : public BatchFormat {
 public:
  JsonLinesFormat(Codec codec, const Transform& transform) : codec_(codec), transform_(transform) {}

  std::string extension() const override { return ".jsonl" + std::string(extension_of(codec_)); }

  RowEncoderFactory row_encoder(const PlannedSchemas& schemas) override {
    const auto date_times = std::make_shared<JsonRowEncoder::NamesByStream>();
    if (transform_.schema_mode == SchemaMode::merged) {
      schemas([&](const PlannedSchema& planned) {
        date_times->emplace(planned.stream, date_time_columns(planned.schema));
      });
    }
    return [&transform = transform_, date_times] {
      return std::make_unique<JsonRowEncoder>(transform, *date_times);
    };
  }

  FileWriter file_writer() const override {
    return [codec = codec_](const SpillBuffer& rows, ByteSink& file) {
      std::string plain(std::min(member_size_for(codec), rows.size()), '\0');
      for (std::size_t offset = 0, count = 0; offset < rows.size(); offset += count) {
        count = rows.read(offset, plain);
        file.write(compress_member(codec, {plain.data(), count}));
      }
    };
  }

 private:
  Codec codec_;
  const Transform& transform_;
};

}  // namespace

std::unique_ptr<BatchFormat> json_lines_format(const BatchOptions& batch,
                                               const Transform& transform) {
  return std::make_unique<JsonLinesFormat>(batch.codec, transform);
}

}  // namespace singerlake
