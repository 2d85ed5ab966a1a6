#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <sys/stat.h>

#include "singerlake/store/store.hpp"

namespace singerlake {

// The system calls that durable writing depends on. Tests replace them with a disk that fails or
// loses unsynced data. Each call returns 0, or the errno of its failure.
class Disk {
 public:
  class File {
   public:
    virtual ~File() = default;
    virtual int write(std::string_view bytes) = 0;
    virtual int sync() = 0;
    virtual int close() = 0;
  };

  virtual ~Disk() = default;

  virtual int make_folder(const std::string& path) = 0;
  virtual int sync_folder(const std::string& path) = 0;
  virtual int list(const std::string& folder, std::vector<std::string>& names) = 0;
  virtual int find(const std::string& path) = 0;
  // Returns 0 if the two paths are hard links to the same file, and EEXIST if they are different
  // files.
  virtual int find_link(const std::string& from, const std::string& to) = 0;

  // These three return EEXIST instead of replacing an existing file.
  virtual int create(const std::string& path, std::unique_ptr<File>& file) = 0;
  virtual int link(const std::string& from, const std::string& to) = 0;
  virtual int rename_if_absent(const std::string& from, const std::string& to) = 0;

  virtual int rename(const std::string& from, const std::string& to) = 0;
  virtual int remove(const std::string& path) = 0;
  // Returns EEXIST if the file has another size or time.
  virtual int remove_if_unchanged(const std::string& path, const FileStat& expected) = 0;
};

std::shared_ptr<Disk> system_disk();

FileStat to_file_stat(const struct stat& status);

}  // namespace singerlake
