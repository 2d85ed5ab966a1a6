#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "singerlake/base/log.hpp"
#include "singerlake/s3/aws_config.hpp"
#include "singerlake/s3/backoff.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"
#include "singerlake/s3/signer.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {

// The five operations that we need on one bucket. Each request is signed, and is retried after a
// failure that may pass. Keys include the lake's prefix. Errors give the cause and the way out, and
// callers add the place. Any thread may call these functions.
class Bucket {
 public:
  // `log` must outlive the bucket. Once `stop` is requested, calls throw ErrorKind::stopped. Once
  // `hurry` is requested, calls go on, but soon give up on a store that fails or stalls.
  Bucket(std::string name, AwsConfig config, Log& log, std::stop_token stop,
         std::stop_token hurry = {});

  // `query` may hold a prefix, a delimiter, start-after and max-keys. `take` returns whether to go
  // on.
  void list(Query query, const std::function<bool(ListPage&)>& take);

  struct Head {
    S3Object object;
    bool has_size = false;  // False if the store left it out.
    std::string writer;     // The value that put() was given.
  };
  // Returns nullopt if there is no such object.
  std::optional<Head> head(const std::string& key);

  // Returns exactly `size` of the stored bytes, where `size` is above 0. Throws if the object is no
  // longer the one that was listed.
  ObjectPart read(const S3Object& object, std::uint64_t offset, std::size_t size);

  enum class PutMode : std::uint8_t {
    if_absent,  // Sends "If-None-Match: *".
    probe,      // The same, but a store that refuses that header is not an error.
    overwrite,
  };
  enum class PutResult : std::uint8_t {
    written,
    taken,  // The key exists, perhaps from an earlier attempt of this same call.
    condition_refused,
  };
  // `writer` is stored in the object's metadata.
  PutResult put(const std::string& key, const SpillBuffer& content, const std::string& writer,
                PutMode mode);

  // If `etag` is not empty, a store that honours If-Match leaves an object with another ETag.
  void remove(const std::string& key, const std::string& etag);

 private:
  struct Request {
    std::string permission;
    std::string key;
    Query query;
    HttpRequest http;
    std::string payload_sha256;
  };

  // Calls `settle` with each reply until it returns true. `settle` may change the request for the
  // next attempt, and may mark a reply that looks good as a failure.
  void send(Request& request, const std::function<bool(HttpReply&, Backoff&)>& settle);
  std::optional<HttpReply> head_reply(const std::string& key, bool accepts_gzip);
  HttpReply attempt(const Request& request, const Credentials& credentials,
                    const std::string& region);
  std::string region() const;
  bool learn_region(const HttpReply& reply, const std::string& tried);

  std::string name_;
  AwsConfig config_;
  Log& log_;
  std::stop_token stop_;
  std::stop_token hurry_;
  Http http_;
  CredentialCache credentials_;
  // Set once the store has shown that it unpacks gzipped objects unless a request accepts gzip.
  std::atomic<bool> must_accept_gzip_ = false;
  mutable std::mutex mutex_;
  std::string region_;
};

}  // namespace singerlake
