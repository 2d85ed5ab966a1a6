#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "singerlake/base/log.hpp"
#include "singerlake/s3/address.hpp"
#include "singerlake/s3/backoff.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"
#include "singerlake/s3/signer.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {

// The four operations that we need of one bucket, each signed and tried until it holds. Keys are
// whole. Errors give the cause and the way out; callers add the place. Safe to share.
class Bucket {
 public:
  // `log` must outlive the bucket. Once `stop` is requested, calls throw ErrorKind::stopped.
  Bucket(std::string name, AwsConfig config, Log& log, std::stop_token stop);

  // `query` may hold a prefix, a delimiter and max-keys. `take` returns whether to go on.
  void list(Query query, const std::function<bool(ListPage&)>& take);

  struct Head {
    S3Object object;
    std::string writer;  // As put_if_absent() was given it.
  };
  // Nothing if there is no such object.
  std::optional<Head> head(const std::string& key);

  // Exactly `size` bytes, above 0. Throws if the object is no longer the one that was listed.
  std::string read(const S3Object& object, std::uint64_t offset, std::size_t size);

  // False if the key is taken, be it by an earlier attempt of this very call.
  bool put_if_absent(const std::string& key, const Stash& content, const std::string& writer);

 private:
  struct Request {
    std::string permission;
    std::string key;
    Query query;
    HttpRequest http;
    std::string payload_sha256;
  };

  // Calls `settle` with each reply until that returns true. It may change the request for the next
  // attempt, and may mark a reply that looks good as a failure.
  void send(Request& request, const std::function<bool(HttpReply&, Backoff&)>& settle);
  HttpReply attempt(const Request& request, const Credentials& credentials,
                    const std::string& region);
  std::string region() const;
  bool learn_region(const HttpReply& reply, const std::string& tried);

  std::string name_;
  AwsConfig config_;
  Log& log_;
  std::stop_token stop_;
  Http http_;
  CredentialCache credentials_;
  mutable std::mutex mutex_;
  std::string region_;
};

}  // namespace singerlake
