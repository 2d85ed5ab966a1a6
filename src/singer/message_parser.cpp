#include "singerlake/singer/message_parser.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <new>

#include <simdjson.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/singer/lenient_parser.hpp"

namespace singerlake {

static_assert(MessageParser::padding >= simdjson::SIMDJSON_PADDING);
static_assert(MessageParser::padding >= json::Template::padding);

class RecordParser {
 public:
  RecordParser() {
    if (parser_.allocate(longest_line, json::max_depth) != simdjson::SUCCESS) {
      throw std::bad_alloc();
    }
  }

  // Returns false unless the line is an ordinary, valid RECORD.
  [[gnu::flatten]] bool parse(std::string_view line, Envelope& envelope) {
    simdjson::dom::object message;
    if (line.size() > longest_line || !line.starts_with('{') ||
        !read(parser_.parse(line.data(), line.size(), false), message)) {
      return false;
    }
    envelope = {.type = MessageType::record};
    std::optional<simdjson::dom::object> record;
    bool has_stream = false;
    for (const auto [key, value] : message) {
      bool ordinary = true;
      if (is_literally(key, "type")) {
        ordinary = read(value, envelope.type_name);
      } else if (is_literally(key, "stream")) {
        ordinary = has_stream = read(value, envelope.stream);
      } else if (is_literally(key, "record")) {
        ordinary = read(value, record.emplace());
      } else if (is_literally(key, "time_extracted")) {
        envelope.has_time_member = true;
        ordinary = read_time(value, envelope.time_extracted);
      } else if (is_literally(key, "version")) {
        ordinary = read_version(value, envelope.table_version);
      }
      if (!ordinary) return false;
    }
    if (!is_literally(envelope.type_name, "RECORD") || !has_stream || !record) return false;
    return envelope.time_extracted || read_extracted_at(*record, envelope);
  }

 private:
  // simdjson needs a dozen bytes of memory for each byte of the line.
  static constexpr std::size_t longest_line = 256 * kibibyte;

  static bool read(const auto& value, auto& into) { return value.get(into) == simdjson::SUCCESS; }

  static bool read_time(simdjson::dom::element value, std::optional<std::string_view>& time) {
    time.reset();
    return value.is_null() || read(value, time.emplace());
  }

  static bool read_extracted_at(simdjson::dom::object record, Envelope& envelope) {
    bool ordinary = true;
    for (const auto [key, value] : record) {
      if (is_literally(key, "_sdc_extracted_at"))
        ordinary = read_time(value, envelope.extracted_at);
    }
    return ordinary;
  }

  bool read_version(simdjson::dom::element value, std::string_view& text) {
    text = {};
    std::int64_t number = 0;
    if (!read(value, number)) return value.is_null();
    text = {digits_.data(), std::to_chars(digits_.begin(), digits_.end(), number).ptr};
    return true;
  }

  simdjson::dom::parser parser_;
  std::array<char, 24> digits_{};
};

struct MessageParser::Parsers {
  RecordParser fast;
  LenientParser lenient;
};

MessageParser::MessageParser() : parsers_(std::make_unique<Parsers>()) {}
MessageParser::~MessageParser() = default;

const Envelope& MessageParser::parse(std::string_view line) {
  fitted_last_ = !line.empty() && template_.read(line) == line.size();
  if (fitted_last_) {
    ++fits_;
    misfits_in_a_row_ = 0;
    return template_.envelope();
  }
  if (!parsers_->fast.parse(line, envelope_)) {
    envelope_ = parsers_->lenient.parse(line);
  } else if (++misfits_in_a_row_ >= misfit_limit_) {
    make_template_from(line);
  }
  return envelope_;
}

// Making a template costs as much as reading a dozen lines. So if the last template fitted too few
// lines to pay for itself, we wait twice as long before we make the next.
void MessageParser::make_template_from(std::string_view line) {
  constexpr std::size_t fits_that_pay = 32;
  constexpr std::size_t most_misfit_limit = 1024;
  misfit_limit_ =
      fits_ >= fits_that_pay ? least_misfit_limit : std::min(2 * misfit_limit_, most_misfit_limit);
  fits_ = misfits_in_a_row_ = 0;
  template_.make_from(line);
}

}  // namespace singerlake
