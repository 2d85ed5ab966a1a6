#include "singerlake/ingest/message_input.hpp"

#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

// A runner stores whatever we echo, so echoing an empty state would wipe its bookmarks. A state
// that clears one stream's bookmark, such as {"bookmarks":{"users":{}}}, does not count as empty.
bool is_empty_state(std::string_view value) {
  if (value.size() > kibibyte) return false;
  return is_one_of(to_string(Json::from_checked(value)),
                   {"null", "{}", "[]", R"("")", R"({"bookmarks":{}})", R"({"bookmarks":null})"});
}

void check_is_text(std::string_view start) {
  const auto foreign = foreign_format_of(start);
  if (!foreign && codec_of(start) == Codec::none) return;
  throw Error(ErrorKind::damaged, fmt::format("stdin is {}", foreign.value_or("compressed")))
      .with_remedy(foreign ? "Convert it to JSON Lines in UTF-8"
                           : "Pipe it through tap-singerlake --lake FILE, or decompress it");
}

}  // namespace

void MessageInput::read_all() {
  lines_.start(*this);
  for_each_line(lines_, [this](std::string_view line) { take_message(line); });
}

// This class is the source of its own line reader, so that it can tick while a tap is silent.
std::size_t MessageInput::read(std::span<char> into) {
  do {
    tick();
  } while (!input_.wait(std::chrono::milliseconds(50)));
  const std::size_t count = input_.read(into);
  if (std::exchange(is_first_read_, false)) check_is_text({into.data(), count});
  return count;
}

void MessageInput::tick() {
  throw_if_stopped(stop_);
  handler_.on_tick();
  progress_.fraction_done = input_.fraction_read().value_or(0);
}

void MessageInput::for_each_line(LineReader& lines,
                                 const std::function<void(std::string_view)>& take) {
  while (true) {
    try {
      const std::string_view line = lines.next();
      if (line.empty()) return;
      place_.line = lines.line_number();
      take(line);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::bad_line) throw;
      place_.line = lines.line_number();
      const bool is_fatal = !is_in_batch_file_ && lines.is_truncated();
      handler_.on_bad_line(
          is_fatal ? error.with_remedy("The input ends in mid-line, so the tap has probably failed")
                   : error,
          [&](ByteSink& sink) { lines.copy_whole_line_to(sink); }, is_fatal);
    }
  }
}

void MessageInput::take_message(std::string_view line) {
  const Envelope& envelope = parser_.parse(line);
  if (envelope.type == MessageType::state) {
    if (envelope.state_value.empty())
      throw Error(ErrorKind::bad_line, R"(the STATE message has no "value")");
    if (!is_empty_state(envelope.state_value)) handler_.on_state(envelope.state_value);
  } else if (envelope.type == MessageType::batch) {
    take_batch(line);
  } else if (envelope.type == MessageType::unknown) {
    notices_.add(Notice::unknown_type, name, place_.line, envelope.type_name);
  } else {
    handler_.on_message(line, envelope);
  }
}

// A BATCH or a batch file that cannot be read ends the run, whatever max_errors is. Keeping the
// line would not save the records, because the files may be gone by the time anyone looks.
void MessageInput::take_batch(std::string_view line) {
  const Place own_place = place_;
  std::optional<Error> failure;
  try {
    Batch batch(line);
    for (const std::string& path : batch.paths()) take_batch_file(batch, path);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped || error.kind() == ErrorKind::rejected) throw;
    failure = is_in_batch_file_ ? error.at({place_.file}) : error;
  }
  place_ = own_place;
  is_in_batch_file_ = false;
  if (failure)
    handler_.on_bad_line(
        *failure, [this](ByteSink& sink) { lines_.copy_whole_line_to(sink); }, true);
}

void MessageInput::take_batch_file(Batch& batch, const std::string& path) {
  place_.file = path;
  is_in_batch_file_ = true;
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) {
    throw Error(ErrorKind::io, "it is a pipe or a device, but a BATCH must list regular files");
  }
  // Read the file twice, so that its checksum is verified before any row is stored.
  FileSource checked(path);
  batch_bytes_.start(checked);
  batch_bytes_.check_rest(stop_);

  FileSource file(path);
  batch_bytes_.start(file);
  rows_.start(batch_bytes_);
  const auto declares = [&](std::string_view property) {
    return handler_.declares(batch.stream(), property);
  };
  for_each_line(rows_, [&](std::string_view row) {
    const std::string_view message = batch.message_for(row, declares);
    handler_.on_message(message, parser_.parse(message));
    if (rows_.line_number() % 1024 == 0) tick();
  });
}

}  // namespace singerlake
