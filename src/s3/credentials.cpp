#include "singerlake/s3/credentials.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "singerlake/base/error.hpp"

namespace singerlake {

Credentials CredentialCache::get(Instant now) {
  const unsigned failures_before = failure_count_;
  const std::scoped_lock lock(mutex_);
  // Threads that waited for a fetch share its failure. Otherwise each would sit through the whole
  // timeout in turn.
  if (failure_count_ != failures_before) std::rethrow_exception(last_failure_);
  try {
    if (!held_ || (refresh_at_ && *refresh_at_ <= now)) refresh(now);
  } catch (const Error&) {
    last_failure_ = std::current_exception();
    ++failure_count_;
    throw;
  }
  return held_.value_or(Credentials());
}

void CredentialCache::distrust(const Credentials& refused) {
  const std::scoped_lock lock(mutex_);
  if (held_ && held_->key_id == refused.key_id && held_->token == refused.token) held_.reset();
}

void CredentialCache::refresh(Instant now) {
  try {
    Credentials fresh = fetch_();
    if (held_ && fresh.key_id.empty()) {
      throw Error(ErrorKind::io, held_->source + " no longer gives AWS credentials");
    }
    log_.debug(fresh.key_id.empty() ? "found no AWS credentials, so requests go unsigned"
                                    : "took AWS credentials from " + fresh.source);
    held_ = std::move(fresh);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped || !held_ || held_->expires <= now) throw;
    log_.warn(fmt::format("keeping the AWS credentials until they expire: {}", error.what()));
  }

  refresh_at_.reset();
  if (!held_ || !held_->expires) return;
  // Credentials are renewed five minutes early. Those with under ten minutes left are renewed when
  // half of that time has passed.
  constexpr std::int64_t margin = 300;
  const std::int64_t left = held_->expires->seconds - now.seconds;
  refresh_at_ = Instant{now.seconds + std::max({left - margin, left / 2, std::int64_t{1}})};
}

std::string without_secret(std::string text, const std::string& secret) {
  if (secret.empty()) return text;
  constexpr std::string_view mask = "[secret]";
  for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += mask.size()) {
    text.replace(at, secret.size(), mask);
  }
  return text;
}

}  // namespace singerlake
