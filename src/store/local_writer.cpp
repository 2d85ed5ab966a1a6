#include "singerlake/store/local_writer.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"

namespace singerlake {
namespace {

void check(int error_number, std::string_view what, const std::string& path) {
  if (error_number == 0) return;
  const bool is_full = error_number == ENOSPC || error_number == EDQUOT;
  const bool is_failing = error_number == EIO || error_number == ESTALE;
  const Error error =
      system_failure(what, error_number,
                     is_full ? "Free some space, and run again from the last state"
                     : is_failing
                         ? "Check the disk or the mount, and run again from the last state"
                         : "Check that the path names a folder that this user may write to")
          .at({path});
  throw error_number == EFBIG ? error.with_remedy("You can also lower max_chunk_size") : error;
}

// Returns whether this is an error with which file systems refuse an operation that they do not
// support.
bool is_unsupported(int error_number) {
  return error_number == EPERM || error_number == EOPNOTSUPP || error_number == ENOSYS ||
         error_number == EINVAL || error_number == EMLINK || error_number == EACCES;
}

void sync_folder(Disk& disk, const std::string& path) {
  const int outcome = disk.sync_folder(path);
  // Ignore the failure if the file system cannot sync folders, or if we may not open this one.
  // There is nothing else to try.
  if (!is_unsupported(outcome)) check(outcome, "cannot sync the folder", path);
}

std::string hidden_name(std::string_view prefix = ".") {
  return std::string(prefix) + to_hex(random_id()) + ".tmp";
}

class LocalDraft : public Draft {
 public:
  LocalDraft(Disk& disk, std::string folder, const std::string& name)
      : disk_(disk), folder_(std::move(folder)), path_(folder_ + name) {
    check(disk_.create(path_, file_), "cannot create a file", folder_);
  }
  LocalDraft(const LocalDraft&) = delete;
  LocalDraft& operator=(const LocalDraft&) = delete;
  ~LocalDraft() override { disk_.remove(path_); }

  void write(std::string_view bytes) override {
    check(file_->write(bytes), "cannot write a file", folder_);
  }

  bool publish_as(const std::string& name) override {
    if (file_) {
      check(file_->sync(), "cannot write a file", folder_);
      // gcsfuse and blobfuse store a file only when it is closed.
      check(std::exchange(file_, nullptr)->close(), "cannot write a file", folder_);
    }

    const std::string target = folder_ + name;
    int outcome = link_to(target);
    if (is_unsupported(outcome)) outcome = disk_.rename_if_absent(path_, target);
    if (is_unsupported(outcome)) outcome = rename_under_claim(name);
    if (outcome == EEXIST) return false;
    if (is_unsupported(outcome)) {
      throw system_failure(
          "cannot publish a file, since neither a hard link nor a rename works here", outcome,
          "If this folder is a mounted bucket, give its s3:// URL instead")
          .at({folder_});
    }
    check(outcome, "cannot publish the file", target);
    disk_.remove(path_);
    sync_folder(disk_, folder_);
    return true;
  }

 private:
  // On NFS, link() may report a failure after it has succeeded, if the server's first reply was
  // lost. If we took that to mean that the name is in use, we would store the chunk twice.
  int link_to(const std::string& target) {
    const int outcome = disk_.link(path_, target);
    if (outcome == 0) return 0;
    const int found = disk_.find_link(path_, target);
    return found == ENOENT ? outcome : found;
  }

  // The last resort, for file systems that have only a plain rename. A writer claims a name by
  // creating a lock file for it, and only that writer may use the name. If the writer is killed,
  // its lock file stays, which only makes that name count as taken.
  int rename_under_claim(const std::string& name) {
    const std::string claim = folder_ + '.' + to_hex(digest_of(name)) + ".lock";
    std::unique_ptr<Disk::File> unused;
    int outcome = disk_.create(claim, unused);
    if (outcome != 0) return outcome;
    outcome = unused->close();
    if (outcome == 0) outcome = disk_.find(folder_ + name);
    if (outcome == 0) outcome = EEXIST;
    if (outcome == ENOENT) outcome = disk_.rename(path_, folder_ + name);
    disk_.remove(claim);
    return outcome;
  }

  Disk& disk_;
  std::string folder_;
  std::string path_;
  std::unique_ptr<Disk::File> file_;
};

}  // namespace

LocalWriter::LocalWriter(const std::string& root, std::shared_ptr<Disk> disk)
    : root_(std::filesystem::absolute(root)), disk_(std::move(disk)) {
  while (root_.ends_with('/')) root_.pop_back();
  root_ += '/';
}

// This goes through every step of publishing a chunk, because a mount may fail at any one of them.
void LocalWriter::check_writable(const std::string& folder) {
  const std::string name = hidden_name();
  const auto draft = draft_in(folder);
  draft->write("\n");
  if (draft->publish_as(name)) disk_->remove(location(folder + name));
}

std::vector<std::string> LocalWriter::names_in(const std::string& folder) {
  std::vector<std::string> names;
  const int outcome = disk_->list(location(folder), names);
  if (outcome != ENOENT) check(outcome, "cannot list the folder", location(folder));
  return names;
}

bool LocalWriter::contains_any(const std::string& folder, const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    const int outcome = disk_->find(location(folder + name));
    if (outcome != ENOENT) check(outcome, "cannot look for the file", location(folder + name));
    return outcome == 0;
  });
}

std::unique_ptr<Draft> LocalWriter::draft_in(const std::string& folder) {
  make_durable(location(folder));
  return std::make_unique<LocalDraft>(*disk_, location(folder), hidden_name());
}

std::unique_ptr<Draft> LocalWriter::marked_draft_in(const std::string& folder) {
  make_durable(location(folder));
  return std::make_unique<LocalDraft>(*disk_, location(folder), hidden_name(marked_draft_prefix));
}

void LocalWriter::remove(const std::string& folder, std::span<const FileToRemove> files) {
  for (const auto& [name, stat] : files) {
    const std::string path = location(folder + name);
    const int outcome = stat ? disk_->remove_if_unchanged(path, *stat) : disk_->remove(path);
    if (outcome != ENOENT && outcome != EEXIST) check(outcome, "cannot delete the file", path);
  }
  // Even with no file to delete, a killed run may have left its deletions unsynced.
  sync_folder(*disk_, location(folder));
}

// Even if the folder exists already, its parent is synced, because the process that created the
// folder may have died before syncing.
void LocalWriter::make_durable(const std::string& folder_path) {
  if (folder_path == "/" || durable_folders_.contains(folder_path)) return;
  const std::string parent =
      folder_path.substr(0, folder_path.rfind('/', folder_path.size() - 2) + 1);
  const bool parent_is_ours = parent.size() >= root_.size();
  if (parent_is_ours || disk_->find(parent) == ENOENT) make_durable(parent);

  const int outcome = disk_->make_folder(folder_path);
  if (outcome != EEXIST) check(outcome, "cannot make the folder", folder_path);
  if (outcome == 0 || parent_is_ours) {
    sync_folder(*disk_, parent);
  } else {
    // Ignore a failure here: the parent may be on a file system that we cannot write.
    disk_->sync_folder(parent);
  }
  durable_folders_.insert(folder_path);
}

}  // namespace singerlake
