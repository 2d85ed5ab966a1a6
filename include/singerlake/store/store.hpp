#pragma once

#include <cstdint>
#include <functional>
#include <memory>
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

// Says which folders of a lake are worth listing. A `folder` is empty, or a key that ends in '/'.
class FolderChoice {
 public:
  virtual ~FolderChoice() = default;

  // Whether choose() is to be asked about it. If not, all within it is listed.
  virtual bool narrows(const std::string& folder) const = 0;
  // Of the `names` of the folders in it, those to go into.
  virtual std::vector<std::string> choose(const std::string& folder,
                                          std::vector<std::string> names) = 0;
};

// The files under one root, named by keys such as "raw/tap/users/a.singer".
// Safe to share between threads. Errors about one file give the cause; callers add the place.
class Store {
 public:
  using Visit = std::function<void(std::string_view key)>;

  virtual ~Store() = default;

  // The folder that keys start from, as an absolute path with '/' between its parts.
  virtual std::string root() const = 0;
  // Whether the user named one file, which then is all that list() gives.
  virtual bool is_single_file() const = 0;
  // What to call a file, or with an empty key the root, in a message to the user.
  virtual std::string location(std::string_view key) const = 0;

  // Calls `visit` for each file, one at a time and in no set order. Hidden ones are left out.
  virtual void list(const Visit& visit) const = 0;
  // The same, but folders that are not chosen may be left out, if they are slow or fail to list.
  virtual void list_chosen(FolderChoice& /*choice*/, const Visit& visit) const { list(visit); }

  // These three take a key that was listed.
  virtual FileStat stat(const std::string& key) const = 0;
  // Promises that the file will be opened, so that a store that is far away can fetch it ahead.
  virtual void prefetch(const std::string& /*key*/, Reading /*reading*/) const {}
  // Throws if the file is no longer the one that `expected` describes.
  virtual std::unique_ptr<ByteSource> open(const std::string& key,
                                           const FileStat& expected) const = 0;
};

// Goes down from the root as far as `choice` narrows, and returns the folders to list whole.
// `names_in` gives the names of the folders in one.
std::vector<std::string> chosen_folders(
    FolderChoice& choice,
    const std::function<std::vector<std::string>(const std::string& folder)>& names_in);

// Dot files, and where systems and file servers keep deleted files, old versions and thumbnails.
bool is_hidden(std::string_view name);

Error changed_after_listing();

// A file that no reader sees yet. If it is never published, it leaves nothing behind.
class Draft : public ByteSink {
 public:
  // Makes it appear, whole and durable, under `name` in its folder. If that name is taken, this
  // returns false and changes nothing, and another may be tried.
  virtual bool publish_as(const std::string& name) = 0;
};

// The writing side of a Store. It only ever adds files, so any number of processes may write to
// one lake; within a process it is for one thread. A `folder` is a key that ends in '/'.
// Errors name the place.
class WritableStore {
 public:
  virtual ~WritableStore() = default;

  virtual std::string location(std::string_view key) const = 0;
  // Throws now what the first write would throw, which may be hours of extraction away.
  virtual void check_writable(const std::string& folder) = 0;
  // Empty if there is no such folder.
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;
  virtual bool contains_any(const std::string& folder, const std::vector<std::string>& names) = 0;
  // Returns the number N, `least` or above, to try for a file named "<stem>-N.<extension>". Most
  // stores return `least`, and leave it to publish_as() to refuse a name that is taken. A store
  // that cannot refuse one must instead return a number that is above all those in use and that no
  // other writer will pick. check_writable() must have been called, since it may be what finds that
  // out.
  virtual std::uint64_t sequence_to_try(const std::string& /*folder*/, const std::string& /*stem*/,
                                        std::uint64_t least) {
    return least;
  }
  // The store must outlive the draft.
  virtual std::unique_ptr<Draft> draft_in(const std::string& folder) = 0;
};

}  // namespace singerlake
