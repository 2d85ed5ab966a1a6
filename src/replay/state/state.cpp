#include "singerlake/replay/state/state.hpp"

#include "singerlake/base/error.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

Json last_document_in(std::string_view text) {
  while (!text.empty() && json::is_space(text.back())) text.remove_suffix(1);
  if (text.empty()) return {};
  const std::string_view last_line = text.substr(text.rfind('\n') + 1);
  const bool is_log = json::check(text).flaw && last_line.starts_with('{');
  if (is_log && json::check(last_line).flaw && !json::check(text.substr(0, text.find('\n'))).flaw) {
    throw Error(ErrorKind::usage, "its last line is cut short, or is not JSON")
        .with_remedy("Delete that line to resume from the state before it");
  }
  return Json::parse(is_log && !json::check(last_line).flaw ? last_line : text);
}

}  // namespace

State State::parse(std::string_view text) {
  const Json document = last_document_in(text);
  const Json* value = &document;
  for (const char* wrapper : {"value", "completed", "singer_state"}) {
    if (value->contains(wrapper) && !value->contains("bookmarks")) value = value->find(wrapper);
  }
  const Json& bookmarks = (*value)["bookmarks"];
  const bool is_empty = value->is_null() || (value->is_object() && value->members().empty());
  if (!is_empty && !bookmarks.is_object()) {
    throw Error(ErrorKind::usage, R"(it has no "bookmarks" object, so it is not this tap's state)")
        .with_remedy("Give the last STATE of an earlier run, or none to start from the beginning");
  }
  State state;
  for (const auto& [stream, bookmark] : bookmarks.members()) state.set(stream, bookmark);
  return state;
}

void State::set(const std::string& stream, const Json& bookmark) {
  bookmarks_[stream] = to_string(bookmark);
}

std::string State::value() const {
  std::string text = R"({"bookmarks":{)";
  for (const auto& [stream, bookmark] : bookmarks_) {
    if (!text.ends_with('{')) text += ',';
    append_json_string(text, stream);
    text.append(":").append(bookmark);
  }
  return text + "}}";
}

}  // namespace singerlake
