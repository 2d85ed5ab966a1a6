#pragma once

#include <memory>
#include <span>
#include <vector>

#include "singerlake/maintain/maintain.hpp"
#include "singerlake/maintain/stream_files.hpp"

namespace singerlake {

// Some files, and the one that takes their place.
struct Replacement {
  std::vector<const StoredFile*> old_files;
  RewrittenChunk successor;  // Its name is empty if no file takes their place.
};

// Replaces files of one stream, so that a reader sees all the old ones or all the new ones,
// whenever the process dies. "The steps of a rewrite" in singerlake(5) explains why that holds.
//
// Call begin(), then stage() for each new chunk, then commit(); and repeat that as often as needed.
// Any of them throws ErrorKind::io if another run has taken the stream over.
class Committer {
 public:
  // Deletes the chunks that were staged but not committed, if it can.
  virtual ~Committer() = default;

  // Deletes what an earlier run has left. Call it first.
  virtual void recover() = 0;
  // Returns the sequence numbers for `count` new chunks.
  virtual History::Reservation begin(const std::string& stream, std::size_t count) = 0;
  virtual void stage(const std::string& name, const std::function<void(ByteSink&)>& content) = 0;
  // `partial_version` is empty unless expiry has left a table version incomplete.
  virtual void commit(std::vector<Replacement> replacements,
                      const std::string& partial_version) = 0;
};

// For a dry run, the result changes nothing. The arguments must outlive it.
std::unique_ptr<Committer> make_committer(const MaintenanceContext& context,
                                          const StreamFiles& stream);

}  // namespace singerlake
