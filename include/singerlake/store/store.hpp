#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/time/instant.hpp"

namespace singerlake {

struct FileStat {
  std::uint64_t size = 0;
  Instant modified;

  friend bool operator==(const FileStat&, const FileStat&) = default;
};

enum class Reading : std::uint8_t { header, whole };

// Decides which folders of a lake are worth listing. Each `folder` argument is a key that ends in
// '/', or is empty for the root.
class FolderChoice {
 public:
  virtual ~FolderChoice() = default;

  // Returns whether to call choose() for this folder. If not, everything in it is listed.
  virtual bool narrows(const std::string& folder) const = 0;
  // Given the `names` of the subfolders of `folder`, returns those to descend into.
  virtual std::vector<std::string> choose(const std::string& folder,
                                          std::vector<std::string> names) = 0;
};

class Watch;

// The files under one root, named by keys such as "raw/tap/users/a.singer". Safe to share between
// threads. An error about one file gives only the cause, and the caller adds the file's name.
class Store {
 public:
  using Visit = std::function<void(std::string_view key)>;

  virtual ~Store() = default;

  // Returns the folder that keys are relative to, as an absolute path with '/' between its parts.
  virtual std::string root() const = 0;
  // Returns whether the user named a single file. If so, list() visits only that file.
  virtual bool is_single_file() const = 0;
  // Returns whether a file can be seen before all of it is written.
  virtual bool shows_unfinished_files() const { return false; }
  // Returns the name of a file for use in messages to the user. An empty key stands for the root.
  virtual std::string location(std::string_view key) const = 0;

  // Calls `visit` for each file, one at a time and in no particular order. Hidden files are left
  // out.
  virtual void list(const Visit& visit) const = 0;
  // Like list(), but the store may skip the folders that `choice` does not want, to save time or
  // because they cannot be listed.
  virtual void list_chosen(FolderChoice& /*choice*/, const Visit& visit) const { list(visit); }
  // Lists the files that lie directly in `folder`, as they are now. A missing folder has none.
  virtual void list_folder(const std::string& folder, const Visit& visit) const;

  // Makes the next listing a full one, if the store lists from memory.
  virtual void forget_listing() const {}

  // stat(), prefetch() and open() each take a key that was listed.
  virtual FileStat stat(const std::string& key) const = 0;
  // Tells the store that the file will be opened, so that a remote store can start to fetch it.
  virtual void prefetch(const std::string& /*key*/, Reading /*reading*/) const {}
  // Throws if the file is no longer the one that `expected` describes.
  virtual std::unique_ptr<ByteSource> open(const std::string& key,
                                           const FileStat& expected) const = 0;

  // Returns null if the store has no cheaper way to notice changes than a listing. The store must
  // outlive the watch.
  virtual std::unique_ptr<Watch> watch() const;
};

// Descends from the root for as long as `choice` narrows, and returns the folders that must be
// listed in full. `names_in` returns the names of a folder's subfolders.
std::vector<std::string> chosen_folders(
    FolderChoice& choice,
    const std::function<std::vector<std::string>(const std::string& folder)>& names_in);

// Returns true for dot files, and for the folders in which operating systems and file servers keep
// deleted files, old versions and thumbnails.
bool is_hidden(std::string_view name);

Error changed_after_listing();
// The way out if a file has gone after the lake was listed.
constexpr std::string_view remedy_for_deleted_file =
    "If it was deleted after the lake was listed, as maintenance does, run again from the last "
    "state";

// A file that is being written, and that readers cannot see yet. If it is never published, it
// leaves nothing behind.
class Draft : public ByteSink {
 public:
  // Makes the complete file visible and durable under `name` in its folder. If that name is taken,
  // this returns false and changes nothing, and the caller may try another name.
  virtual bool publish_as(const std::string& name) = 0;
};

// The writing side of a Store. It only ever adds files, so any number of processes may write to one
// lake. Within a process, only one thread may use it. Each `folder` argument is a key that ends in
// '/'. Its errors include the file's or folder's name.
class WritableStore {
 public:
  virtual ~WritableStore() = default;

  virtual std::string location(std::string_view key) const = 0;
  // Throws now if the first write would fail. That write might otherwise come only after hours of
  // extraction.
  virtual void check_writable(const std::string& folder) = 0;
  // Returns an empty list if there is no such folder.
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;
  virtual bool contains_any(const std::string& folder, const std::vector<std::string>& names) = 0;
  // Returns the number N, `least` or above, to try for a file named "<stem>-N.<extension>". Most
  // stores return `least`, and rely on publish_as() to refuse a name that is taken. A store that
  // cannot refuse a name must instead return a number that is above all those in use and that no
  // other writer will pick. Call check_writable() first, because a store may learn only there
  // whether it can refuse a name.
  virtual std::uint64_t sequence_to_try(const std::string& /*folder*/, const std::string& /*stem*/,
                                        std::uint64_t least) {
    return least;
  }
  // The store must outlive the draft.
  virtual std::unique_ptr<Draft> draft_in(const std::string& folder) = 0;
};

struct FileToRemove {
  std::string name;
  std::optional<FileStat> stat;  // If this is set, a file with another size or time stays.
};

// The name of a hidden file that RewritableStore::marked_draft_in() has made starts with this.
constexpr std::string_view marked_draft_prefix = ".rewrite-";

// A store that can delete too. Only maintenance is given one.
class RewritableStore : public WritableStore {
 public:
  // Like check_writable(), but also throws if the store cannot delete, or cannot refuse a name.
  virtual void check_rewritable(const std::string& folder) { check_writable(folder); }
  // Like draft_in(). But if a killed process leaves this draft behind, its name tells it from the
  // draft of a writer, which may still be in use.
  virtual std::unique_ptr<Draft> marked_draft_in(const std::string& folder) {
    return draft_in(folder);
  }
  // Deletes files durably. A file that is gone already is no error.
  virtual void remove(const std::string& folder, std::span<const FileToRemove> files) = 0;
};

}  // namespace singerlake
