#pragma once

#include <string>

#include "singerlake/store/store.hpp"

namespace singerlake {

// A folder or a single file on this machine. Symbolic links are followed, but each folder is listed
// only once.
class LocalStore : public Store {
 public:
  // Throws ErrorKind::usage unless `path` is a folder or a regular file.
  explicit LocalStore(const std::string& path);

  std::string root() const override;
  bool is_single_file() const override { return !single_file_.empty(); }
  bool shows_unfinished_files() const override { return true; }
  std::string location(std::string_view key) const override;

  void list(const Visit& visit) const override;
  void list_chosen(FolderChoice& choice, const Visit& visit) const override;
  void list_folder(const std::string& folder, const Visit& visit) const override;
  FileStat stat(const std::string& key) const override;
  std::unique_ptr<ByteSource> open(const std::string& key, const FileStat& expected) const override;
  std::unique_ptr<Watch> watch() const override;

 private:
  std::string prefix_;  // As the user wrote it. Empty, or ends in '/'.
  std::string single_file_;
};

}  // namespace singerlake
