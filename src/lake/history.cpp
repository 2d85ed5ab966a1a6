#include "singerlake/lake/history.hpp"

#include <algorithm>
#include <charconv>
#include <deque>
#include <future>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/digest.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/lake/line_numbers.hpp"
#include "singerlake/lake/line_reader.hpp"

namespace singerlake {
namespace {

constexpr std::string_view history_extension = ".history";

// Writes lines that are JSON arrays, and compresses them member by member.
class EntryWriter {
 public:
  EntryWriter(ByteSink& file, const Json& header) : file_(file), text_(to_string(header)) {}

  EntryWriter& begin(std::string_view kind) {
    text_ += is_open_ ? "]\n" : "\n";
    if (text_.size() >= member_size_for(Codec::zstd)) flush();
    append_json_string(text_ += '[', kind);
    is_open_ = true;
    return *this;
  }
  EntryWriter& text(std::string_view value) {
    append_json_string(text_ += ',', value);
    return *this;
  }
  EntryWriter& number(auto value) {
    text_.append(1, ',').append(fmt::format_int(value).c_str());
    return *this;
  }
  EntryWriter& time(Instant value) { return number(value.seconds).number(value.nanoseconds); }
  EntryWriter& stat(const FileStat& value) { return number(value.size).time(value.modified); }
  EntryWriter& place(const LinePlace& value) { return time(value.time).number(value.line_number); }

  void finish() {
    text_ += is_open_ ? "]\n" : "\n";
    flush();
  }

 private:
  void flush() {
    file_.write(compress_member(Codec::zstd, text_));
    text_.clear();
  }

  ByteSink& file_;
  std::string text_;
  bool is_open_ = false;
};

void require_sound(bool is_sound) {
  if (!is_sound) throw Error(ErrorKind::damaged, "the history is incomplete or malformed");
}

// Reads the items of one such line in turn, which has no white space between them. A history may
// have millions of lines, and every run reads them all, so this checks and converts an item in one
// step.
class EntryReader {
 public:
  explicit EntryReader(std::string_view line) : rest_(line) {
    require_sound(line.starts_with('[') && line.ends_with(']'));
    rest_.remove_prefix(1);
  }

  bool has_more() const { return !rest_.empty(); }

  std::string text() {
    require_sound(rest_.starts_with('"'));
    const char* const end = rest_.data() + rest_.size();
    const char* at = json::find_any<'"', '\\'>(rest_.data() + 1, end);
    const bool is_plain = at < end && *at == '"';
    while (end - at > 2 && *at == '\\') at = json::find_any<'"', '\\'>(at + 2, end);
    require_sound(at < end && *at == '"');
    const std::string_view quoted(rest_.data(), at + 1);
    move_past(at + 1);
    if (is_plain) return std::string(quoted.substr(1, quoted.size() - 2));
    require_sound(!json::check(quoted).flaw);
    std::string scratch;
    return std::string(json::unquote(quoted, scratch));
  }
  std::uint64_t count() { return number<std::uint64_t>(); }
  std::uint64_t digest() {
    const std::string digits = text();
    std::uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
    require_sound(error == std::errc() && end == digits.data() + digits.size());
    return value;
  }
  std::int64_t second() {
    const auto value = number<std::int64_t>();
    require_sound(value >= Instant::first_second && value <= Instant::last_second);
    return value;
  }
  // A file's modification time may lie outside the years that second() accepts.
  Instant time() { return {number<std::int64_t>(), number<std::int32_t>()}; }
  FileStat stat() { return {count(), time()}; }
  LinePlace place() { return {time(), count()}; }

 private:
  template <typename Number>
  Number number() {
    Number value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    require_sound(error == std::errc());
    move_past(end);
    return value;
  }

  void move_past(const char* end_of_item) {
    rest_.remove_prefix(end_of_item - rest_.data());
    require_sound(rest_.starts_with(',') || rest_ == "]");
    rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

void write_original(const OriginalChunk& original, EntryWriter& out) {
  out.begin("original").text(original.name);
  out.number(original.range.first).number(original.range.last).number(original.sequence);
  out.stat(original.stat).number(original.line_count).text(original.line_numbers);
  if (!original.removal) return;
  out.place(original.removal->start);
  if (const auto last = original.removal->last_expired) out.place(*last);
}

bool is_original_line(std::string_view line) {
  return line.starts_with(R"(["original",)");
}

OriginalChunk read_original(std::string_view line) {
  EntryReader in(line);
  in.text();
  OriginalChunk original{in.text(), {in.second(), in.second()}, in.count(), in.stat(), in.count(),
                         in.text()};
  if (in.has_more()) {
    Removal removal{in.place()};
    if (in.has_more()) removal.last_expired = in.place();
    original.removal = std::make_shared<Removal>(removal);
  }
  require_sound(original.range.first <= original.range.last &&
                LineNumberReader::accepts(original.line_numbers));
  return original;
}

// `text` is "chunk" lines, each followed by its "original" lines.
std::vector<RewrittenChunk> read_chunks(const std::string& text) {
  std::vector<RewrittenChunk> chunks;
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto last = lines.end() - 1;  // Nothing follows the last newline.
  for (auto line = lines.begin(); line != last;) {
    EntryReader in(*line);
    require_sound(in.text() == "chunk");
    RewrittenChunk& chunk = chunks.emplace_back(RewrittenChunk{in.text(), in.count(), in.digest()});
    const auto end = std::find_if_not(++line, last, is_original_line);
    require_sound(line != end);
    chunk.originals.reserve(end - line);
    for (; line != end; ++line) chunk.originals.push_back(read_original(*line));
  }
  return chunks;
}

void read_entry(std::string_view line, History& history) {
  EntryReader in(line);
  const std::string kind = in.text();
  if (kind == "neighbour") {
    History::Neighbour& neighbour = history.neighbours[in.text()];
    neighbour = {in.text(), in.count()};
  } else if (kind == "replaced") {
    History::Replaced& replaced = history.replaced[in.text()];
    replaced = {in.stat(), in.digest(), in.text()};
  } else if (kind == "reserved") {
    history.reserved.push_back({in.count(), in.count()});
  } else {
    require_sound(kind == "cut");
    history.partial_version = in.text();
    require_sound(!json::check(history.partial_version).flaw);
  }
}

std::string stream_in_header(std::string_view line) {
  require_sound(!json::check(line).flaw);
  const Json header = Json::from_checked(line);
  const auto version = header["version"].as_integer();
  if (version > History::format_version) {
    throw Error(ErrorKind::usage, "a later release has written this history")
        .with_remedy("Upgrade tap-singerlake");
  }
  require_sound(version == History::format_version && header["stream"].is_string());
  return header["stream"].text();
}

}  // namespace

SecondRange RewrittenChunk::range_of_originals() const {
  ASSERT(!originals.empty());
  SecondRange range = originals.front().range;
  for (const OriginalChunk& original : originals) range = range.joined_with(original.range);
  return range;
}

std::string history_file_name(std::uint64_t number) {
  return fmt::format("{}{}", number, history_extension);
}

std::uint64_t history_number_of(std::string_view file_name) {
  std::uint64_t number = 0;
  std::from_chars(file_name.data(), file_name.data() + file_name.size(), number);
  return file_name == history_file_name(number) ? number : 0;
}

void write_history(const History& history, ByteSink& file) {
  EntryWriter out(file, Json::object({{"version", Json::integer(History::format_version)},
                                      {"stream", Json::string(history.stream)}}));
  for (const auto& [first, count] : history.reserved)
    out.begin("reserved").number(first).number(count);
  if (!history.partial_version.empty()) out.begin("cut").text(history.partial_version);
  for (const auto& [name, neighbour] : history.neighbours)
    out.begin("neighbour").text(name).text(neighbour.name).number(neighbour.sequence);
  for (const auto& [name, old] : history.replaced)
    out.begin("replaced").text(name).stat(old.stat).text(to_hex(old.digest)).text(old.successor);
  for (const RewrittenChunk& chunk : history.chunks) {
    out.begin("chunk").text(chunk.name).number(chunk.size).text(to_hex(chunk.digest));
    for (const OriginalChunk& original : chunk.originals) write_original(original, out);
  }
  out.begin("end").finish();
}

History read_history(ByteSource& file) {
  Decompressor text;
  text.start(file);
  LineReader lines(gibibyte);
  lines.start(text);
  History history{stream_in_header(lines.next())};
  // Converting the originals is most of a run that has nothing to send, so other threads help.
  constexpr std::size_t block_size = 512 * kibibyte;
  constexpr std::size_t most_helpers = 4;
  std::string block;
  std::deque<std::future<std::vector<RewrittenChunk>>> blocks;
  const auto collect = [&](std::size_t most_left) {
    for (; blocks.size() > most_left; blocks.pop_front())
      std::ranges::move(blocks.front().get(), std::back_inserter(history.chunks));
  };
  // A file that ends between two members would otherwise pass for a shorter history.
  for (std::string_view line; (line = lines.next()) != R"(["end"])";) {
    const bool starts_chunk = line.starts_with(R"(["chunk",)");
    if (starts_chunk && block.size() >= block_size) {
      collect(most_helpers - 1);
      blocks.push_back(std::async(std::launch::async, read_chunks, block));
      block.clear();
    }
    if (starts_chunk || is_original_line(line)) {
      block.append(line) += '\n';
    } else {
      read_entry(line, history);
    }
  }
  require_sound(lines.next().empty());
  blocks.push_back(std::async(std::launch::deferred, read_chunks, std::move(block)));
  collect(0);
  return history;
}

void MessageDigest::add(std::string_view line) {
  value_ = digest_of(line, value_);
}

}  // namespace singerlake
