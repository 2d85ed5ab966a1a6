#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "singerlake/base/instant.hpp"
#include "singerlake/base/log.hpp"

namespace singerlake {

struct Credentials {
  std::string key_id;  // Empty for none: requests then go unsigned, as public buckets allow.
  std::string secret;
  std::string token;
  std::optional<Instant> expires;
  std::string source;  // "the environment". The only part that may be shown.
};

// Fetches credentials when first needed, and again before they expire. Safe to share.
class CredentialCache {
 public:
  // `log` must outlive the cache.
  CredentialCache(std::function<Credentials()> fetch, Log& log)
      : fetch_(std::move(fetch)), log_(log) {}

  Credentials get(Instant now);
  // For when the store calls them expired, whatever our clock says.
  void distrust(const Credentials& refused);

 private:
  void refresh(Instant now);

  std::function<Credentials()> fetch_;
  Log& log_;
  std::mutex mutex_;
  std::optional<Credentials> held_;
  std::optional<Instant> refresh_at_;
};

// `text` with "[secret]" wherever it held `secret`, since servers may quote what they were sent.
std::string without_secret(std::string text, const std::string& secret);

}  // namespace singerlake
