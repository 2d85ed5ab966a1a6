#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/s3/address.hpp"
#include "singerlake/s3/bucket.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Adds objects under a prefix, each with a single PUT.
//
// Most stores honour "If-None-Match: *", and so refuse a PUT whose key is taken. Google Cloud
// Storage ignores that header and Backblaze B2 rejects it, so there a second writer would replace
// the first one's chunk. check_writable() finds out which kind of store this is. On the second
// kind, sequence_to_try() keeps writers apart by drawing random numbers.
class S3Writer : public RewritableStore {
 public:
  // A large draft waits in `temp_dir`. `log` must outlive the writer. A request on `stop` ends
  // check_writable() at once. It does not end later writes, because a target that is stopped still
  // publishes what it holds, but they then give up soon on a store that fails or stalls.
  S3Writer(S3Url url, AwsConfig config, std::string temp_dir, Log& log,
           const std::stop_token& stop = {});

  std::string location(std::string_view key) const override {
    return url_.location(url_.folder() + std::string(key));
  }
  void check_writable(const std::string& folder) override;
  std::vector<std::string> names_in(const std::string& folder) override;
  bool contains_any(const std::string& folder, const std::vector<std::string>& names) override;
  std::uint64_t sequence_to_try(const std::string& folder, const std::string& stem,
                                std::uint64_t least) override;
  std::unique_ptr<Draft> draft_in(const std::string& folder) override;
  void check_rewritable(const std::string& folder) override;
  void remove(const std::string& folder, std::span<const FileToRemove> files) override;

 private:
  class S3Draft;

  void remove_one(const std::string& key, const std::optional<FileStat>& expected);
  Bucket::PutMode probe_put_mode(const std::string& key);
  std::vector<std::string> names_starting(const std::string& folder, const std::string& start);

  S3Url url_;
  Log& log_;
  SpillSpace space_;
  std::stop_token stop_;
  std::stop_source abort_;
  Bucket bucket_;
  Bucket::PutMode put_mode_ = Bucket::PutMode::if_absent;
};

}  // namespace singerlake
