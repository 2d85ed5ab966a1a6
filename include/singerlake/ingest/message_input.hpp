#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "singerlake/base/progress.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/ingest/batch.hpp"
#include "singerlake/ingest/input.hpp"
#include "singerlake/lake/line_reader.hpp"
#include "singerlake/lake/notices.hpp"
#include "singerlake/singer/message_parser.hpp"

namespace singerlake {

// What a target does with its input. Any of these may throw to end the reading.
class MessageHandler {
 public:
  // Writes the line in its original bytes.
  using LineCopier = std::function<void(ByteSink&)>;

  virtual ~MessageHandler() = default;

  // Called between messages, at least every 50 ms while the input is silent, for timed work.
  virtual void on_tick() = 0;
  // Takes a SCHEMA, RECORD or ACTIVATE_VERSION. To refuse it, throw ErrorKind::bad_line.
  virtual void on_message(std::string_view line, const Envelope& envelope) = 0;
  // The value is never an empty state.
  virtual void on_state(std::string_view value) = 0;
  // If `is_fatal`, this must throw, whatever max_errors is.
  virtual void on_bad_line(const Error& cause, const LineCopier& copy, bool is_fatal) = 0;
  // Returns whether the stream's schema has this top-level property.
  virtual bool declares(std::string_view stream, std::string_view property) const = 0;
};

// Reads a target's input, checks each line, and gives the messages to a handler. The rows in the
// files of a BATCH message reach the handler as RECORD messages.
class MessageInput : private ByteSource {
 public:
  // The arguments must outlive this.
  MessageInput(Input& input, MessageHandler& handler, std::size_t max_line_size, Progress& progress,
               std::stop_token stop)
      : input_(input),
        handler_(handler),
        progress_(progress),
        stop_(std::move(stop)),
        lines_(max_line_size),
        rows_(max_line_size) {}

  void read_all();

  // Where the current message is. For a row of a BATCH, that is in its file.
  const Place& place() const { return place_; }
  bool is_in_batch_file() const { return is_in_batch_file_; }
  // The current line of the input itself.
  std::uint64_t input_line() const { return lines_.line_number(); }
  const Notices& notices() const { return notices_; }

  static constexpr const char* name = "stdin";

 private:
  std::size_t read(std::span<char> into) override;
  void tick();
  void for_each_line(LineReader& lines, const std::function<void(std::string_view)>& take);
  void take_message(std::string_view line);
  void take_batch(std::string_view line);
  void take_batch_file(Batch& batch, const std::string& path);

  Input& input_;
  MessageHandler& handler_;
  Progress& progress_;
  std::stop_token stop_;
  LineReader lines_;
  LineReader rows_;
  MessageParser parser_;
  Decompressor batch_bytes_;
  Notices notices_;
  Place place_{name};
  bool is_in_batch_file_ = false;
  bool is_first_read_ = true;
};

}  // namespace singerlake
