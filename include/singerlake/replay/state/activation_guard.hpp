#pragma once

#include <string>
#include <vector>

#include "singerlake/singer/interner.hpp"

namespace singerlake {

// Returns whether a target deletes a row of `version` when `activated` is activated. It deletes the
// rows that have a lower version or none. Versions that are not numbers have no order, so each of
// them counts as deleting all others.
bool would_delete(const std::string& activated, const std::string& version);

// What a bookmark remembers of a stream's table versions, each as JSON text.
struct VersionHistory {
  std::string in_force;  // The latest version that was met, or empty if there was none.
  // The versions that may have gone out incomplete.
  std::vector<std::string> partial;
  bool next_is_partial = false;
  std::string first;           // The first version that was met from start_date on.
  bool start_is_whole = true;  // True until a run sees data before start_date.
  // The version that was activated last, if activating it again would delete no later record.
  std::string active;
  std::string owed;  // A version whose ACTIVATE_VERSION is to go out after its place in the stream.
  // Whether a record with no version has been sent since the last activation.
  bool has_unversioned = false;

  friend bool operator==(const VersionHistory&, const VersionHistory&) = default;
};

// Tracks which table versions of one stream may have gone out incomplete.
//
// A tap that copies a whole table tags each record with a table version, and then sends
// ACTIVATE_VERSION. The target responds by deleting the rows of earlier versions. If a replay has
// skipped some records of the new version, the target would delete rows that still exist at the
// source. The guard calls such a version partial, and by default the emitter does not activate it.
//
// The version of a skipped record is often unknown, so the guard marks each that it could be:
// - If data lies before start_date, it marks the first version in the window.
// - If a late chunk is skipped, it marks the version in force, and the version of every message
//   that the run then passes over on its way to the bookmark.
// - If a bad line is skipped, it marks the versions of the messages on both sides of the line.
// - If a whole chunk is lost, it marks the version in force and the next one. If the chunk's time
//   range is unknown too, it marks every version that the run meets.
// - If every chunk that the bookmark had seen is gone, it marks the next version.
//
// An activation is owed in two cases: `limit` has withheld it, or late records of an earlier
// version were appended after it. It is cancelled if it would delete a record that follows it.
//
// The guard errs on the safe side: withholding an activation leaves deleted rows in the target
// until the next complete version, whereas a wrong activation loses data. A version's records and
// its activation may go out in different runs, so the bookmark carries the guard's history.
class ActivationGuard {
 public:
  ActivationGuard() = default;
  // `continues` means that this run resumes inside the window, so an earlier run has already passed
  // the window's start.
  ActivationGuard(VersionHistory history, bool continues);

  // Call this if the stream has data before start_date. Its first version may then lack records.
  void note_missing_start();
  // Call this if a late chunk behind the bookmark is skipped.
  void note_gap();
  // Call this if a whole chunk is lost here. It may also have held the start of the next version.
  void note_lost_chunk();
  // Call this if chunks may have been deleted before they were read.
  void note_expiry();
  // Call this if data was lost whose place in the stream is unknown.
  void distrust_all() { distrusts_all_ = true; }
  void mark_partial(const std::string& version);
  // Call this with the version of each message that is skipped because it is behind the bookmark.
  // `version` is empty if the message has none.
  void pass_over(const std::string& version);
  // Call this for each of the other messages, in order, or only for each change of header.
  void note_message(const MessageHeader& header);
  // Call this instead of note_message() for a message of a late chunk that is appended.
  void note_late_message(const MessageHeader& header);
  void note_activated(const std::string& version);
  void owe(const std::string& version);

  // Returns whether the owed version has ended before this message, and so is whole.
  bool is_past_owed(const MessageHeader& header) const;
  // Returns whether this version, or a later one, is active already.
  bool is_superseded(const std::string& version) const;
  bool may_be_partial(const std::string& version) const;
  const VersionHistory& history() const { return history_; }

 private:
  void protect(const std::string& version);

  VersionHistory history_;
  bool start_is_behind_ = false;
  bool has_gap_ = false;
  bool distrusts_all_ = false;
};

}  // namespace singerlake
