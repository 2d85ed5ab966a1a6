#include "singerlake/replay/batch_row.hpp"

#include <algorithm>

#include "singerlake/base/time_parser.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/singer/record_parts.hpp"
#include "singerlake/singer/schema_merge.hpp"
#include "singerlake/singer/schema_types.hpp"

namespace singerlake {
namespace {

// Targets pick a column's type by the first branch that is more than null.
bool makes_time_column(const Json& property) {
  for (const char* keyword : {"anyOf", "oneOf"}) {
    for (const Json& branch : property[keyword].items()) {
      if (!property.contains("format") && !TypeSet(branch).is_only_null())
        return makes_time_column(branch);
    }
  }
  return flatten_schema(property)["format"].text() == "date-time";
}

}  // namespace

std::string_view BatchRowMaker::row_of(const TimedMessage& message, std::string_view line) {
  const Label& label = *message.label;
  if (std::exchange(version_, label.schema) != label.schema) {
    const auto merged = foresight_.date_times.find(label.stream);
    date_times_ = merged != foresight_.date_times.end() ? merged->second
                                                        : date_time_properties(version_->schema());
  }

  row_ = '{';
  for (json::Parts parts(record_in(message.with_stencil(line))); const auto part = parts.next();) {
    const std::string_view name = json::unquote(part->quoted_key, name_scratch_);
    if (name == "_sdc_extracted_at" || name == "_sdc_table_version") continue;
    row_.append(part->quoted_key).append(1, ':');
    append_value(name, part->value);
    row_ += ',';
  }
  return row_.append(R"("_sdc_extracted_at":")")
      .append(to_string(message.time))
      .append(R"(","_sdc_table_version":)")
      .append(label.table_version.empty() ? "null" : label.table_version)
      .append(1, '}');
}

void BatchRowMaker::append_value(std::string_view name, std::string_view value) {
  if (value.starts_with('"') && std::ranges::find(date_times_, name) != date_times_.end()) {
    constexpr std::size_t date_size = 10;
    const std::string_view text = json::unquote(value, value_scratch_);
    const bool has_offset = text.find_first_of("+-", date_size) != std::string_view::npos;
    if (const auto time = has_offset ? parse_time(text, TimeZone()) : std::nullopt;
        time && !time->is_canonical) {
      row_.append(1, '"').append(to_string(time->instant)).append(1, '"');
      return;
    }
  }
  row_ += value;
}

std::vector<std::string> date_time_properties(const Json& schema) {
  return properties_where(schema, makes_time_column);
}

}  // namespace singerlake
