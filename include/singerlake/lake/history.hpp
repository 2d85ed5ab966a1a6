// The record of what maintenance has done to one stream's folder. Users store histories, so read
// HISTORY in singerlake(5) before you change how one is written.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/bytes.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// A message's place in the order of its chunk.
struct LinePlace {
  Instant time;
  std::uint64_t line_number = 0;

  friend auto operator<=>(const LinePlace&, const LinePlace&) = default;
};

// What bookmarks need to know of the messages that a chunk has lost.
struct Removal {
  LinePlace start;  // Of the chunk as it was first written.
  std::optional<LinePlace> last_expired;
};

// A chunk as it was first written. Its file is gone.
struct OriginalChunk {
  std::string name;
  SecondRange range;
  std::uint64_t sequence = 0;
  FileStat stat;
  std::uint64_t line_count = 0;  // The messages that remain.
  std::string line_numbers;      // The numbers that those had, as a LineNumberWriter gives them.
  std::shared_ptr<const Removal> removal;  // Mostly null, and every run holds all the originals.
};

// A file that holds a SCHEMA line, and then the remaining lines of each original in turn.
struct RewrittenChunk {
  std::string name;  // Empty if the originals have no lines left, and so no file.
  std::uint64_t size = 0;
  std::uint64_t digest = 0;
  std::vector<OriginalChunk> originals;  // Never empty.

  SecondRange range_of_originals() const;
};

struct History {
  static constexpr int format_version = 1;

  // The sequence numbers of a rewrite that is not committed. A writer numbers a chunk one above the
  // highest of its range, so the numbers are spaced out, lest its chunk get one and be ignored.
  struct Reservation {
    static constexpr std::uint64_t spacing = 1 << 20;

    std::uint64_t first = 0;
    std::uint64_t count = 0;

    std::uint64_t sequence(std::uint64_t index) const { return first + (index * spacing); }
    bool holds(std::uint64_t number) const {
      return number >= first && (number - first) % spacing == 0 &&
             (number - first) / spacing < count;
    }
  };
  // How an ordinary chunk is ordered among the originals that have its range.
  struct Neighbour {
    std::string name;
    std::uint64_t sequence = 0;
  };
  // A file that is still to be deleted.
  struct Replaced {
    FileStat stat;
    std::uint64_t digest = 0;
    std::string successor;
  };

  std::string stream;
  std::vector<RewrittenChunk> chunks;
  std::map<std::string, Neighbour, std::less<>> neighbours;  // Both maps are by file name.
  std::map<std::string, Replaced, std::less<>> replaced;
  std::vector<Reservation> reserved;
  std::string partial_version;  // The table version that expiry has left incomplete, as JSON text.
};

// The folder, within a stream's folder, that holds the history.
constexpr std::string_view history_folder = "~history/";

std::string history_file_name(std::uint64_t number);
// Returns 0 if this is not the name of a history.
std::uint64_t history_number_of(std::string_view file_name);

void write_history(const History& history, ByteSink& file);
// Throws ErrorKind::damaged, or ErrorKind::usage if the history is from a later release.
History read_history(ByteSource& file);

// The digest by which a history knows a file's messages, however the file is compressed or copied.
class MessageDigest {
 public:
  // `line` is a RECORD or an ACTIVATE_VERSION.
  void add(std::string_view line);
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace singerlake
