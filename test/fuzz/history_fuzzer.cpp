// A history is refused with an Error, or is usable and is written back as it was understood.
#include "singerlake/lake/history.hpp"
#include "singerlake/lake/line_numbers.hpp"

#include "fuzz/fuzzing.hpp"
#include "support/memory_store.hpp"

namespace singerlake::testing {
namespace {

History history_in(const std::string& bytes) {
  StringSource source(bytes);
  return read_history(source);
}

std::string bytes_of(const History& history) {
  StringSink sink;
  write_history(history, sink);
  return sink.text;
}

}  // namespace

// The reader also takes a history that is not compressed.
void try_input(const std::string& input) {
  History history;
  try {
    history = history_in(input);
  } catch (const Error& error) {
    return require(error.is_about_content() || error.kind() == ErrorKind::usage);
  }
  for (const RewrittenChunk& chunk : history.chunks) {
    require(chunk.range_of_originals().first <= chunk.range_of_originals().last);
    for (const OriginalChunk& original : chunk.originals) {
      LineNumberReader numbers(original.line_numbers);
      for (int i = 0; i < 20; ++i) numbers.next();
    }
  }
  // Bytes that are not UTF-8 are replaced in the first round.
  const std::string written = bytes_of(history_in(bytes_of(history)));
  require(bytes_of(history_in(written)) == written);
}

}  // namespace singerlake::testing
