#include "singerlake/ingest/batch.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"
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
  for (const std::string& url : *urls) paths_.push_back(path_of(url));

  before_row_ = R"({"type":"RECORD","stream":)" + to_string(message["stream"]) + R"(,"record":)";
  for (const char* key : {"version", "time_extracted"}) {
    if (!message[key].is_null())
      after_row_ += fmt::format(R"(,"{}":{})", key, to_string(message[key]));
  }
  has_version_ = !message["version"].is_null();
}

std::string_view Batch::message_for(std::string_view row) {
  check_is_object(row);  // Alone, so that it cannot close the record and add members of its own.
  message_.assign(before_row_).append(row).append(after_row_);
  if (const std::string_view version = has_version_ ? "" : table_version_in(row); !version.empty())
    message_.append(R"(,"version":)").append(version);
  message_ += '}';
  const std::size_t size = message_.size();
  message_.append(MessageParser::padding, ' ');
  return {message_.data(), size};
}

}  // namespace singerlake
