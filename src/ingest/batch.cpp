#include "singerlake/ingest/batch.hpp"

#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/message_parser.hpp"

namespace singerlake {
namespace {

std::string path_of(std::string url) {
  if (url.find("://") == std::string::npos) return url;
  if (!url.starts_with("file://")) {
    throw Error(ErrorKind::bad_line,
                "the BATCH lists " + excerpt(url) + ", but only local files are read");
  }
  url.erase(0, url.starts_with("file://localhost/") ? 16 : 7);
  // Some taps encode their URLs, and some do not.
  std::error_code ignored;
  return std::filesystem::exists(url, ignored) ? url : percent_decode(url);
}

// Targets overwrite that column with a RECORD's version, and would then delete the row as old.
std::string_view table_version_in(std::string_view row) {
  constexpr std::string_view key = R"("_sdc_table_version")";
  if (row.find(key) == std::string_view::npos) return {};
  for (json::Parts parts(trimmed(row)); const auto part = parts.next();) {
    if (part->quoted_key == key && is_all_digits(part->value)) return part->value;
  }
  return {};
}

// Some taps fill their batch files with messages. Stored as records, those would load as nulls.
void refuse_whole_message(std::string_view row, const Batch::Declares& declares) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> payloads{
      {{"RECORD", "record"},
       {"SCHEMA", "schema"},
       {"STATE", "value"},
       {"ACTIVATE_VERSION", "version"}}};
  if (row.find(R"("type")") == std::string_view::npos) return;
  const std::string type = to_upper(json::find_member(row, "type"));
  for (const auto& [name, payload] : payloads) {
    if (type != fmt::format(R"("{}")", name)) continue;
    const std::string_view value = json::find_member(row, payload);
    const bool is_message =
        name == "STATE" ? value.starts_with('{')
                        : !value.empty() &&
                              (value.starts_with('{') || !json::find_member(row, "stream").empty());
    if (!is_message || declares(payload)) return;
    throw Error(
        ErrorKind::bad_line,
        fmt::format("the row is a whole {} message, but a BATCH file must hold bare records; "
                    "turn the tap's batch_config off, or pipe the file in as messages",
                    name));
  }
}

}  // namespace

Batch::Batch(std::string_view line) {
  const Json message = Json::from_checked(line);
  const auto urls = message["manifest"].as_strings();
  if (!message["stream"].is_string() || !urls) {
    throw Error(ErrorKind::bad_line, R"(the BATCH message needs a "stream" and a "manifest" list)");
  }
  const Json& format = message["encoding"]["format"];
  if (!format.is_null() && !equals_ignoring_case(format.text(), "jsonl")) {
    throw Error(
        ErrorKind::bad_line,
        fmt::format("the BATCH is in {}, but only jsonl is read; change the tap's batch_config",
                    excerpt(format.text())));
  }
  stream_ = message["stream"].text();
  for (const std::string& url : *urls) paths_.push_back(path_of(url));

  before_row_ = R"({"type":"RECORD","stream":)" + to_string(message["stream"]) + R"(,"record":)";
  for (const char* key : {"version", "time_extracted"}) {
    if (!message[key].is_null())
      after_row_ += fmt::format(R"(,"{}":{})", key, to_string(message[key]));
  }
  has_version_ = !message["version"].is_null();
}

std::string_view Batch::message_for(std::string_view row, const Batch::Declares& declares) {
  check_is_object(row);  // Alone, so that it cannot close the record and add members of its own.
  refuse_whole_message(row, declares);
  message_.assign(before_row_).append(row).append(after_row_);
  if (const std::string_view version = has_version_ ? "" : table_version_in(row); !version.empty())
    message_.append(R"(,"version":)").append(version);
  message_ += '}';
  const std::size_t size = message_.size();
  message_.append(MessageParser::padding, ' ');
  return {message_.data(), size};
}

}  // namespace singerlake
