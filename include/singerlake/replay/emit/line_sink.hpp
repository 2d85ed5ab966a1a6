#pragma once

#include <string>
#include <string_view>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/buffer.hpp"
#include "singerlake/base/bytes.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/replay/emit/record_sink.hpp"

namespace singerlake {

// Gathers short writes into long ones. It is given whole lines only, so whenever the run ends,
// the output ends on a whole line.
class Output {
 public:
  explicit Output(ByteSink& sink) : sink_(sink) {}

  void write_lines(std::string_view lines) { write_lines(Lines{lines}); }
  void write_lines(Lines lines);
  void flush();

  // After a failed write, the last line may be truncated, so nothing more may be written.
  bool has_failed() const { return failed_; }
  std::uint64_t bytes_written() const { return bytes_written_; }

 private:
  void send(Lines lines);

  ByteSink& sink_;
  Buffer<char> buffer_{256 * kibibyte};
  std::size_t filled_ = 0;
  std::uint64_t bytes_written_ = 0;
  bool failed_ = false;
};

// Writes each record as a RECORD message.
class LineSink : public RecordSink {
 public:
  // `output` must outlive the sink.
  LineSink(Output& output, std::uint64_t state_interval)
      : output_(output), state_interval_(state_interval) {}

  bool passes_lines_through() const override { return true; }
  void schema(const Stream& /*stream*/, std::string line) override { output_.write_lines(line); }
  void activate(const Stream& /*stream*/, std::string line) override { output_.write_lines(line); }
  void checkpoint(std::string line) override { output_.write_lines(line); }
  void rows(const Stream& /*stream*/, Lines rows, std::uint64_t count) override {
    ASSERT(count <= room_);
    output_.write_lines(rows);
    room_ = count == room_ ? state_interval_ : room_ - count;
  }
  std::uint64_t room_for(const Stream& /*stream*/) const override { return room_; }
  void flush() override { output_.flush(); }

 private:
  Output& output_;
  std::uint64_t state_interval_;
  std::uint64_t room_ = state_interval_;
};

}  // namespace singerlake
