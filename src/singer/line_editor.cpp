#include "singerlake/singer/line_editor.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {

void splice_members(std::string& out, std::string_view object,
                    const std::function<bool(std::string_view, std::string_view)>& replace) {
  const char* copied = object.data();
  std::string scratch;
  for (json::Parts parts(object); const auto part = parts.next();) {
    out.append(copied, part->value.data());
    const bool replaced = replace(json::unquote(part->quoted_key, scratch), part->value);
    copied = part->value.data() + (replaced ? part->value.size() : 0);
  }
  out.append(copied, object.data() + object.size());
}

void append_member(std::string& object, std::string_view quoted_key, std::string_view value) {
  const std::size_t closer = object.rfind('}');
  const std::string tail = object.substr(closer);
  const bool is_empty = object[object.find_last_not_of(" \t\r\n", closer - 1)] == '{';
  object.resize(closer);
  if (!is_empty) object += ',';
  object.append(quoted_key).append(1, ':').append(value).append(tail);
}

std::string_view LineEditor::splice(std::string_view line, LineFaults faults, Instant time) {
  edited_.clear();
  if (faults.lower_case_type || faults.unusual_time) {
    splice_members(edited_, line, [&](std::string_view key, std::string_view value) {
      if (faults.unusual_time && key == "time_extracted") {
        edited_ += quoted(time);
        return true;
      }
      if (!faults.lower_case_type || key != "type" || !value.starts_with('"')) return false;
      std::string scratch;
      append_json_string(edited_, to_upper(json::unquote(value, scratch)));
      return true;
    });
  } else {
    edited_ += line;
  }
  if (faults.missing_time) append_member(edited_, R"("time_extracted")", quoted(time));
  return edited_;
}

const std::string& LineEditor::quoted(Instant time) {
  if (time != last_time_ || last_time_quoted_.empty()) {
    last_time_ = time;
    last_time_quoted_.assign(1, '"').append(to_string(time)).append(1, '"');
  }
  return last_time_quoted_;
}

StatedTime stated_time(const Envelope& envelope, TimeReader& times) {
  StatedTime stated{.faults = {.lower_case_type = !envelope.type_is_upper_case,
                               .unusual_time = envelope.has_time_member,
                               .missing_time = !envelope.has_time_member}};
  const auto& text = envelope.time_extracted ? envelope.time_extracted : envelope.extracted_at;
  if (!text) return stated;
  const auto parsed = times.read(*text);
  if (!parsed) {
    throw Error(
        envelope.time_extracted ? LineFlaw::bad_time_extracted : LineFlaw::bad_time_in_record,
        fmt::format(R"({} is "{}", not a time such as "2024-03-01T10:00:00Z")",
                    envelope.time_extracted ? "time_extracted" : "_sdc_extracted_at",
                    excerpt(*text)));
  }
  stated.time = parsed->instant;
  if (envelope.time_extracted && parsed->is_canonical) stated.faults.unusual_time = false;
  return stated;
}

}  // namespace singerlake
