#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "singerlake/s3/bucket.hpp"
#include "singerlake/s3/downloads.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// The objects under a prefix, or one object. An object's facts are those of the listing.
class S3Store : public Store {
 public:
  // Asks the store which of the two `url` is. `read_ahead` is memory for fetched bytes. `log` must
  // outlive the store.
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
  FileFacts describe(const std::string& key) const override { return object_at(key).facts; }
  void expect(const std::string& key, Reading reading) const override;
  std::unique_ptr<ByteSource> open(const std::string& key,
                                   const FileFacts& expected) const override;

 private:
  void look_for_single_file();
  // Visits all files under `folder`, or with a delimiter only its own. Returns the folders in it.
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
  mutable std::map<std::string, std::pair<FileFacts, std::string>> listed_;  // With the ETag.
  mutable Downloads downloads_;
};

}  // namespace singerlake
