#pragma once

#include <string>
#include <vector>

#include "singerlake/base/stash.hpp"
#include "singerlake/s3/bucket.hpp"
#include "singerlake/store/writable_store.hpp"

namespace singerlake {

// Adds objects under a prefix, each by one PUT that the store refuses if the key is taken.
class S3Writer : public WritableStore {
 public:
  // A draft waits in `temp_dir` once it is large. `log` must outlive the writer.
  S3Writer(S3Url url, AwsConfig config, std::string temp_dir, Log& log);

  std::string location(std::string_view key) const override {
    return url_.location(url_.folder() + std::string(key));
  }
  void check_writable(const std::string& folder) override;
  std::vector<std::string> names_in(const std::string& folder) override;
  bool contains_any(const std::string& folder, const std::vector<std::string>& names) override;
  std::unique_ptr<Draft> draft_in(const std::string& folder) override;

 private:
  class S3Draft;

  std::vector<std::string> names_starting(const std::string& folder, const std::string& start);

  S3Url url_;
  Log& log_;
  StashSpace space_;
  Bucket bucket_;
};

}  // namespace singerlake
