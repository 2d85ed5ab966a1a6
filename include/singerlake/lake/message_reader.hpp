#pragma once

#include <memory>
#include <stop_token>

#include "singerlake/codec/decompressor.hpp"
#include "singerlake/lake/line_reader.hpp"
#include "singerlake/singer/message_parser.hpp"

namespace singerlake {

// The checked messages of a file: decompress, cut into lines, parse. It holds a few megabytes of
// scratch memory, so each worker keeps one and reuses it.
class MessageReader {
 public:
  explicit MessageReader(std::size_t max_line_size) : lines_(max_line_size) {}

  // `spare` must outlive all reading.
  void accept_help(bzip2::SpareWorkers& spare) { spare_ = &spare; }
  bzip2::BlockDecoder& block_decoder() { return plain_.decompressor.block_decoder(); }

  // Once `stop` is requested, reading throws ErrorKind::stopped.
  void start(std::unique_ptr<ByteSource> file, std::stop_token stop);
  void close() { file_.reset(); }

  // Null at the end, by when all checksums have passed. Valid until the next call.
  const Envelope* next() {
    line_ = lines_.next();
    return line_.empty() ? nullptr : &parser_.parse(line_);
  }
  std::string_view line() const { return line_; }
  void copy_whole_line_to(ByteSink& sink) { lines_.copy_whole_line_to(sink); }
  std::uint64_t line_number() const { return lines_.line_number(); }

  // Reads on to the end of a compressed file, and throws if it is damaged. Damage often shows as
  // a bad line first, and it is the damage that the user must hear of.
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
