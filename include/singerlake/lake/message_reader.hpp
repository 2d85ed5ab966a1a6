#pragma once

#include <memory>
#include <stop_token>

#include "singerlake/codec/decompressor.hpp"
#include "singerlake/lake/line_reader.hpp"
#include "singerlake/singer/message_parser.hpp"

namespace singerlake {

// Reads the messages of a file: it decompresses the file, splits it into lines, and checks and
// parses each line. It holds a few megabytes of scratch memory, so each worker keeps one and reuses
// it.
class MessageReader {
 public:
  explicit MessageReader(std::size_t max_line_size) : lines_(max_line_size) {}

  // `spare` must outlive all reading.
  void accept_help(bzip2::SpareWorkers& spare) { spare_ = &spare; }
  bzip2::BlockDecoder& block_decoder() { return plain_.decompressor.block_decoder(); }

  // Once `stop` is requested, reading throws ErrorKind::stopped.
  void start(std::unique_ptr<ByteSource> file, std::stop_token stop);
  void close() { file_.reset(); }

  // Returns the next message, which is valid until the next call. Returns null at the end of the
  // file, once all checksums have passed.
  const Envelope* next() {
    line_ = lines_.next();
    return line_.empty() ? nullptr : &parser_.parse(line_);
  }
  // Like next(), but only if the next line and the last fit the same record template. If not, or if
  // that cannot be told without reading more, it takes nothing and returns null.
  const Envelope* next_fitting() {
    const std::string_view unread = lines_.unread();
    const std::size_t size = parser_.parse_fitting(unread);
    if (size == 0 || !lines_.take(size)) return nullptr;
    line_ = {unread.data(), size};
    return &parser_.fitting_envelope();
  }
  std::string_view line() const { return line_; }
  void copy_whole_line_to(ByteSink& sink) { lines_.copy_whole_line_to(sink); }
  Codec codec() const { return plain_.decompressor.codec(); }
  std::uint64_t line_number() const { return lines_.line_number(); }

  // Reads the rest of a compressed file, and throws if it is damaged. Damage often shows up first
  // as a bad line, but the user needs to hear the real cause.
  void check_rest();

 private:
  struct StoppableSource : ByteSource {
    std::size_t read(std::span<char> into) override;

    Decompressor decompressor;
    std::stop_token stop;
  };

  bzip2::SpareWorkers* spare_ = nullptr;
  std::unique_ptr<ByteSource> file_;
  StoppableSource plain_;
  LineReader lines_;
  MessageParser parser_;
  std::string_view line_;
};

}  // namespace singerlake
