#include "singerlake/lake/line_reader.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/singer/message_parser.hpp"

namespace singerlake {
namespace {

// Reads start small, for callers that want only the first line. They grow to a size that still fits
// in the L2 cache.
constexpr std::size_t first_read_size = 4 * kibibyte;
constexpr std::size_t full_read_size = 256 * kibibyte;
constexpr std::size_t usual_capacity = (2 * full_read_size) + MessageParser::padding;

}  // namespace

void LineReader::start(ByteSource& source) {
  if (bytes_.size() != usual_capacity) bytes_ = Buffer<char>(usual_capacity);
  source_ = &source;
  begin_ = end_ = 0;
  std::memset(bytes_.data(), 0, MessageParser::padding);  // It follows unread().
  read_size_ = first_read_size;
  line_number_ = 0;
  is_within_long_line_ = false;
}

std::string_view LineReader::next() {
  while (take_whole_line()) {
    std::string_view line = whole_line_;
    // Any line may start with a byte order mark, because files get concatenated.
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
    check_length(line.size());
    if (!json::skip_space(line).empty()) return line;
  }
  return {};
}

// Returns false at the end of the source.
inline bool LineReader::take_whole_line() {
  if (is_within_long_line_) read_rest_of_long_line(nullptr);
  ++line_number_;
  whole_line_ = {};
  std::size_t searched = 0;
  do {
    const std::string_view held(bytes_.data() + begin_, end_ - begin_);
    if (const std::size_t newline = held.find('\n', searched); newline != std::string_view::npos) {
      begin_ += newline + 1;
      whole_line_ = held.substr(0, newline + 1);
      return true;
    }
    searched = held.size();
    is_within_long_line_ = searched > max_line_size_ + byte_order_mark.size() + 1;
    if (is_within_long_line_) check_length(searched);
  } while (read_more());

  whole_line_ = {bytes_.data() + begin_, end_ - begin_};
  begin_ = end_;
  return !whole_line_.empty();
}

void LineReader::copy_whole_line_to(ByteSink& sink) {
  if (is_within_long_line_) read_rest_of_long_line(&sink);
  for (std::size_t at = 0; at < whole_line_.size(); at += full_read_size) {
    sink.write(whole_line_.substr(at, full_read_size));
  }
}

void LineReader::read_rest_of_long_line(ByteSink* sink) {
  is_within_long_line_ = false;
  while (begin_ < end_ || read_more()) {
    const std::string_view held(bytes_.data() + begin_, std::min(end_ - begin_, full_read_size));
    const std::string_view part = held.substr(0, std::min(held.find('\n'), held.size()) + 1);
    if (sink != nullptr) sink->write(part);
    begin_ += part.size();
    if (part.ends_with('\n')) return;
  }
}

bool LineReader::is_truncated() const {
  return !whole_line_.empty() && !whole_line_.ends_with('\n') && whole_line_.starts_with('{') &&
         json::check(whole_line_).flaw;
}

bool LineReader::read_more() {
  const std::size_t held = end_ - begin_;
  if (const std::size_t needed = held + read_size_ + MessageParser::padding;
      needed > bytes_.size()) {
    Buffer<char> larger(2 * needed);
    std::memcpy(larger.data(), bytes_.data() + begin_, held);
    bytes_ = std::move(larger);
  } else if (begin_ > 0) {
    std::memmove(bytes_.data(), bytes_.data() + begin_, held);
  }
  begin_ = 0;
  end_ = held;
  end_ += source_->read({bytes_.data() + end_, read_size_});
  std::memset(bytes_.data() + end_, 0, MessageParser::padding);
  read_size_ = std::min(8 * read_size_, full_read_size);
  return end_ > held;
}

void LineReader::check_length(std::size_t length) const {
  if (length <= max_line_size_) return;
  throw Error(LineFlaw::too_long, "the line is longer than max_line_size, which is " +
                                      format_size(max_line_size_) +
                                      "; raise that setting to read it");
}

}  // namespace singerlake
