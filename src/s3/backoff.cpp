#include "singerlake/s3/backoff.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"

namespace singerlake {

bool Backoff::wait() {
  if (attempts_ >= max_attempts_) return false;
  const auto longest =
      std::min<std::uint64_t>(std::uint64_t{50} << std::min(attempts_++, 10), 10'000);
  const std::chrono::milliseconds pause((longest / 2) + (random_id() % (longest / 2)));

  std::stop_source wake;
  const std::stop_callback on_stop(stop_, [&] { wake.request_stop(); });
  const std::stop_callback on_hurry(hurry_, [&] { wake.request_stop(); });
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, wake.get_token(), pause, [] { return false; });
  throw_if_stopped(stop_);
  if (hurry_.stop_requested()) max_attempts_ = attempts_;
  return true;
}

bool may_pass(const HttpReply& reply) {
  if (!reply.failure.empty()) return !reply.is_untrusted;
  return reply.status == 408 || reply.status == 429 || reply.status == 500 ||
         (reply.status >= 502 && reply.status <= 504);
}

}  // namespace singerlake
