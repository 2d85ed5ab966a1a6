#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "singerlake/s3/address.hpp"
#include "singerlake/s3/bucket.hpp"
#include "singerlake/s3/downloads.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Reads the objects under a prefix, or a single object. Sizes and times come from the listing.
class S3Store : public Store {
 public:
  // Asks the store whether `url` is a prefix or an object. `read_ahead` is the memory for bytes
  // that are fetched before they are read. `log` must outlive the store.
  S3Store(S3Url url, AwsConfig config, std::size_t read_ahead, Log& log,
          const std::stop_token& stop);
  ~S3Store() override { stop_.request_stop(); }

  std::string root() const override;
  bool is_single_file() const override { return !single_file_.empty(); }
  std::string location(std::string_view key) const override {
    return url_.location(prefix_ + std::string(key));
  }

  void list(const Visit& visit) const override;
  void list_chosen(FolderChoice& choice, const Visit& visit) const override;
  void list_folder(const std::string& folder, const Visit& visit) const override {
    list_under(folder, {{"delimiter", "/"}}, visit);
  }
  FileStat stat(const std::string& key) const override { return object_at(key).stat; }
  void prefetch(const std::string& key, Reading reading) const override;
  std::unique_ptr<ByteSource> open(const std::string& key, const FileStat& expected) const override;
  std::unique_ptr<Watch> watch() const override;

 private:
  class TailWatch;

  void look_for_single_file();
  // Visits every file under `folder`. If `query` has a delimiter, it visits only the files directly
  // in the folder, and returns the names of the subfolders.
  std::vector<std::string> list_under(const std::string& folder, Query query,
                                      const Visit& visit) const;
  S3Object object_at(const std::string& key) const;

  S3Url url_;
  std::string prefix_;
  std::string single_file_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forward_stop_;
  mutable Bucket bucket_;
  mutable std::mutex mutex_;
  // The stat and the ETag of each listed key.
  mutable std::map<std::string, std::pair<FileStat, std::string>> listed_;
  mutable Downloads downloads_;
};

}  // namespace singerlake
