#pragma once

#include <stop_token>

#include "singerlake/s3/http.hpp"

namespace singerlake {

// Makes the pauses between the attempts at one request. They are random, and double on average.
class Backoff {
 public:
  // Once `hurry` is requested, any pause is cut short and one last attempt is left.
  Backoff(int max_attempts, std::stop_token stop, std::stop_token hurry = {})
      : max_attempts_(max_attempts), stop_(std::move(stop)), hurry_(std::move(hurry)) {}

  // Returns false at once if no attempt is left. Throws ErrorKind::stopped once `stop` is
  // requested.
  bool wait();
  int attempts() const { return attempts_; }
  void start_over() { attempts_ = 1; }
  void grant_attempt() { ++max_attempts_; }

 private:
  int max_attempts_;
  std::stop_token stop_;
  std::stop_token hurry_;
  int attempts_ = 1;
};

// Whether the reply shows a failure of the network or the server that another attempt may not meet.
bool may_pass(const HttpReply& reply);

}  // namespace singerlake
