#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "singerlake/base/log.hpp"
#include "singerlake/base/time/instant.hpp"

namespace singerlake {

struct Credentials {
  std::string key_id;  // If it is empty, requests go unsigned, which public buckets allow.
  std::string secret;
  std::string token;
  std::optional<Instant> expires;
  std::string source;  // Such as "the environment". No other field may be shown.
};

// Fetches credentials when they are first needed, and again before they expire. Any thread may call
// it.
class CredentialCache {
 public:
  // `log` must outlive the cache.
  CredentialCache(std::function<Credentials()> fetch, Log& log)
      : fetch_(std::move(fetch)), log_(log) {}

  Credentials get(Instant now);
  // Drops credentials that the store has called expired, whatever our own clock says.
  void distrust(const Credentials& refused);

 private:
  void refresh(Instant now);

  std::function<Credentials()> fetch_;
  Log& log_;
  std::atomic<unsigned> failure_count_ = 0;
  std::mutex mutex_;
  std::exception_ptr last_failure_;
  std::optional<Credentials> held_;
  std::optional<Instant> refresh_at_;
};

// Replaces each `secret` in `text` by "[secret]", because servers may quote what they were sent.
std::string without_secret(std::string text, const std::string& secret);

}  // namespace singerlake
