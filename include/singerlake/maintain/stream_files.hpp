#pragma once

#include <optional>
#include <string>
#include <vector>

#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// What one reading of a sound file has found, and what a filter would leave of it.
struct Examination {
  const SchemaMessage* schema = nullptr;
  Codec codec = Codec::none;
  std::uint64_t digest = 0;  // The MessageDigest of the whole file.
  std::uint64_t records = 0;
  // Whether the reader started over, so that its first messages had the wrong times.
  bool starts_over = false;

  std::uint64_t removed_lines = 0;
  std::uint64_t kept_lines = 0;
  std::uint64_t kept_records = 0;
  std::uint64_t kept_size = 0;  // Before compression, and without the SCHEMA.
  std::string kept_messages;  // Their places among the messages, as a LineNumberWriter gives them.
  std::vector<OriginalChunk> originals;  // As the history will have them.
  // The last of the removed records that has a table version.
  std::optional<std::pair<Instant, std::string>> last_removed_version;
};

// One file that maintenance may replace.
struct StoredFile {
  std::vector<const Chunk*> chunks;  // The file itself, or its originals in the order of its lines.
  SecondRange range;
  FileStat stat;
  // Once the file has been read, at most one of these is set. Neither is if the file is empty, or
  // holds a stream that is not chosen.
  std::optional<Examination> examined;
  std::string skip_reason;  // Why the file must be left alone.

  const Chunk& front() const { return *chunks.front(); }
  std::string name() const { return front().key.substr(front().key.rfind('/') + 1); }
  // The file must have been found sound.
  const Examination& found() const;
};

// The files in one stream's folder, in chunk order.
struct StreamFiles {
  std::string name;    // The folder's, decoded. A very long name is shortened.
  std::string folder;  // Its key.
  std::vector<StoredFile> files;
  FolderHistory history;

  bool is_folder_of(const std::string& stream) const;
};

// Returns the folders of the chosen streams. Throws ErrorKind::usage if one of them is not laid out
// as target-singerlake writes it. The results point into `lake`.
std::vector<StreamFiles> stream_files_of(Snapshot& lake);

}  // namespace singerlake
