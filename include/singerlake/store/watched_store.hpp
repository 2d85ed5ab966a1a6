#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "singerlake/store/store.hpp"

namespace singerlake {

struct KnownFile {
  std::uint64_t generation = 0;  // Changes when another file takes the key.
  std::optional<FileStat> stat;  // Filled in when it is first needed.
};
using KnownFiles = std::map<std::string, KnownFile>;

// Keeps the listing of one kind of store up to date, at a cost that does not grow with the lake's
// age. A cheap look can miss a change, so a watch also asks for a full listing now and then.
class Watch {
 public:
  enum class Outcome : std::uint8_t { unchanged, changed, needs_listing };

  virtual ~Watch() = default;

  virtual KnownFiles list(FolderChoice& choice) = 0;
  // `files` is the result of the last list(), as earlier calls have updated it.
  virtual Outcome update(KnownFiles& files) = 0;
};

// The keys that one look at a store has covered.
struct KeyRange {
  std::string folder;
  bool has_subfolders = false;
  std::string after;  // If it is not empty, the range has only the keys that sort after it.

  bool contains(const std::string& key) const {
    return key.starts_with(folder) && key > after &&
           (has_subfolders || key.find('/', folder.size()) == std::string::npos);
  }
};

// Makes `files` agree with `found` within `range`. Returns whether that has changed anything.
bool update_files(KnownFiles& files, const KeyRange& range, const KnownFiles& found);

// A store that lists from memory, for a tap that follows a lake.
class WatchedStore : public Store {
 public:
  // `source` must outlive this.
  explicit WatchedStore(const Store& source) : source_(source), watch_(source.watch()) {}

  // Brings the listing up to date, and returns whether it may have changed. Neither of these two
  // may be called while another thread uses the store.
  bool poll();
  void forget_listing() const override { files_.reset(); }

  std::string root() const override { return source_.root(); }
  bool is_single_file() const override { return source_.is_single_file(); }
  bool shows_unfinished_files() const override { return source_.shows_unfinished_files(); }
  std::string location(std::string_view key) const override { return source_.location(key); }

  void list(const Visit& visit) const override;
  void list_chosen(FolderChoice& choice, const Visit& visit) const override;
  void list_folder(const std::string& folder, const Visit& visit) const override {
    source_.list_folder(folder, visit);
  }
  FileStat stat(const std::string& key) const override;
  void prefetch(const std::string& key, Reading reading) const override {
    source_.prefetch(key, reading);
  }
  std::unique_ptr<ByteSource> open(const std::string& key,
                                   const FileStat& expected) const override {
    return source_.open(key, expected);
  }

 private:
  const Store& source_;
  const std::unique_ptr<Watch> watch_;
  mutable std::mutex mutex_;  // Guards the stats in files_.
  mutable std::optional<KnownFiles> files_;
};

}  // namespace singerlake
