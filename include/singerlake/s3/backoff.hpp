#pragma once

#include <stop_token>

#include "singerlake/s3/http.hpp"

namespace singerlake {

// The pauses between the attempts at one request: random, and up to twice as long each time.
class Backoff {
 public:
  Backoff(int max_attempts, std::stop_token stop)
      : max_attempts_(max_attempts), stop_(std::move(stop)) {}

  // False, at once, if no attempt is left. Throws ErrorKind::stopped on request.
  bool wait();
  int attempts() const { return attempts_; }
  void start_over() { attempts_ = 1; }

 private:
  int max_attempts_;
  std::stop_token stop_;
  int attempts_ = 1;
};

// Whether it is a failure, of the network or the server, that may be gone on another attempt.
bool may_pass(const HttpReply& reply);

}  // namespace singerlake
