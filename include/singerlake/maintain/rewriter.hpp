#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "singerlake/ingest/open_chunk.hpp"
#include "singerlake/maintain/chunk_examiner.hpp"
#include "singerlake/maintain/committer.hpp"

namespace singerlake {

// The rewrite that all maintenance commands share, for one tap. It reads each file twice. examine()
// checks the file, and works out which lines stay. The command then forms groups of files, and
// rewrite() makes one chunk of each group's remaining lines.
class Rewriter {
 public:
  using Group = std::vector<const StoredFile*>;

  // Finishes what earlier runs have left. The arguments must outlive the rewriter.
  Rewriter(const MaintenanceContext& context, Snapshot& lake, MaintenanceReport& report);

  const std::vector<StreamFiles>& streams() const { return streams_; }

  // A second call replaces what the first has found in the same files.
  void examine(const std::function<bool(const StreamFiles&, const StoredFile&)>& is_wanted,
               const RemovalRule& rule);

  // Replaces all the groups of one stream in one commit. If `codec` is unset, each new chunk has
  // the codec of its group's last file.
  void rewrite(const StreamFiles& stream, std::span<const Group> groups,
               std::optional<Codec> codec = {}, const std::string& partial_version = {});
  // Tells the progress bar that rewrite() will be given this group.
  void add_to_progress_total(const Group& group);
  // Replaces each file that has lost lines, in one commit for each stream.
  void rewrite_filtered(
      const std::function<std::string(const StreamFiles&)>& partial_version_of = {});

  // Adds the files that were left alone to the report.
  void report_skipped_files();

 private:
  struct Copy {
    SealedChunk chunk;
    std::uint64_t digest = 0;
  };

  Copy copy_lines(const Group& group, CompressorPool& compressors, Codec codec, std::size_t worker);
  static void stage(Copy copy, Codec codec, std::uint64_t sequence, Committer& committer,
                    RewrittenChunk& entry);
  CompressorPool& compressors_for(Codec codec);
  void note_progress(const Group& group);
  static void count(const Replacement& replacement, StreamReport& report);

  Snapshot& lake_;
  MaintenanceReport& report_;
  std::size_t first_in_report_;
  std::vector<StreamFiles> streams_;
  std::vector<std::unique_ptr<Committer>> committers_;  // One for each stream.
  Interner schemas_as_stored_;
  std::map<Codec, CompressorPool> compressors_;
  std::uint64_t expected_size_ = 0;
  std::uint64_t copied_size_ = 0;
};

}  // namespace singerlake
