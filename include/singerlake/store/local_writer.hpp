#pragma once

#include <memory>
#include <set>
#include <string>

#include "singerlake/store/disk.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Adds files to a folder on this machine so that they survive a power failure. It writes a file
// under a hidden name, syncs it, links it into place without replacing anything, and syncs the
// folder. It creates folders as needed.
class LocalWriter : public RewritableStore {
 public:
  explicit LocalWriter(const std::string& root, std::shared_ptr<Disk> disk = system_disk());

  std::string location(std::string_view key) const override { return root_ + std::string(key); }
  void check_writable(const std::string& folder) override;
  std::vector<std::string> names_in(const std::string& folder) override;
  bool contains_any(const std::string& folder, const std::vector<std::string>& names) override;
  std::unique_ptr<Draft> draft_in(const std::string& folder) override;
  std::unique_ptr<Draft> marked_draft_in(const std::string& folder) override;
  void remove(const std::string& folder, std::span<const FileToRemove> files) override;

 private:
  void make_durable(const std::string& folder_path);

  std::string root_;  // Absolute, and ends in '/'.
  std::shared_ptr<Disk> disk_;
  std::set<std::string> durable_folders_;
};

}  // namespace singerlake
