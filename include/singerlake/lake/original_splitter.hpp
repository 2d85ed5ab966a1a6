#pragma once

#include <functional>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/lake/history.hpp"
#include "singerlake/lake/line_numbers.hpp"

namespace singerlake {

// Visits a rewritten chunk, and shows each of its originals to a visitor of its own, with the line
// numbers that the original had. Throws ErrorKind::damaged if the file does not fit its history.
class OriginalSplitter : private ChunkVisitor {
 public:
  // Is called once for each original, in order. Returns null to skip the original.
  using Enter = std::function<ChunkVisitor*(const OriginalChunk&)>;

  // `file` must outlive the splitter.
  OriginalSplitter(const RewrittenChunk& file, Enter enter)
      : originals_(file.originals), enter_(std::move(enter)) {}

  // Reads the whole file.
  void read(ChunkReader& reader);

 private:
  void start_over() override;
  void on_schema(const SchemaMessage& schema) override;
  void on_message(const TimedMessage& message) override;
  void on_bad_line(const Place& place, const Error& cause, MessageReader& reader) override;

  void advance_to(std::uint64_t line_in_file);
  void enter_next();

  std::span<const OriginalChunk> originals_;  // Those that have not been entered.
  Enter enter_;
  const SchemaMessage* schema_ = nullptr;
  ChunkVisitor* visitor_ = nullptr;
  LineNumberReader numbers_;
  std::uint64_t lines_left_ = 0;  // In the current original.
  std::uint64_t line_in_file_ = 1;
  std::uint64_t line_in_original_ = 0;
};

}  // namespace singerlake
