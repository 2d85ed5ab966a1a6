#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "singerlake/store/disk.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {

// A disk in memory that knows what has been synced, and that fails when told to. It starts with
// the root folder alone. One thread may write to it while others call find_file() and next_file().
class FakeDisk : public Disk {
 public:
  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  int make_folder(const std::string& path) override;
  int sync_folder(const std::string& path) override;
  int list(const std::string& folder, std::vector<std::string>& names) override;
  int find(const std::string& path) override;
  int find_link(const std::string& from, const std::string& to) override;
  int create(const std::string& path, std::unique_ptr<File>& file) override;
  int link(const std::string& from, const std::string& to) override;
  int rename_if_absent(const std::string& from, const std::string& to) override;
  int rename(const std::string& from, const std::string& to) override;
  int remove(const std::string& path) override;
  int remove_if_unchanged(const std::string& path, const FileStat& expected) override;

  struct Stored {
    std::string bytes;
    FileStat stat;
  };
  std::optional<Stored> find_file(const std::string& path) const;
  // Returns the first path of a file that sorts after `path`, or an empty string.
  std::string next_file(const std::string& path) const;

  // The files under `root`, hidden ones too, by their paths from there.
  std::map<std::string, std::string> files(const std::string& root) const;
  // The same after a power cut, which loses unsynced bytes, and unsynced names or not.
  std::map<std::string, std::string> survivors(const std::string& root, bool names_survive) const;

  // Returns a disk with the same files, as a restart would find them. A power cut loses the
  // unsynced bytes, and any of the unsynced changes of names.
  std::shared_ptr<FakeDisk> after_kill() const;
  std::shared_ptr<FakeDisk> after_power_cut(Chance& chance) const;

  // This is called before each step, so that another process can act at that moment.
  std::function<void()> before_step;
  bool has_links = true;
  bool has_rename_if_absent = true;
  std::size_t steps = 0;
  std::size_t first_failing_step = never;
  std::size_t last_failing_step = never;

 private:
  struct Node {
    std::string bytes;
    std::string synced_bytes;
    Instant modified;
  };
  class FakeFile;
  using Names = std::map<std::string, std::shared_ptr<Node>>;  // A folder's ends in '/'.

  bool fails();
  int add(const std::string& path, std::shared_ptr<Node> node);

  mutable std::mutex mutex_;  // Guards the changes of names_.
  std::int64_t clock_ = 1'800'000'000;
  Names names_{{"/", nullptr}};
  Names synced_names_ = names_;
};

}  // namespace singerlake::testing
