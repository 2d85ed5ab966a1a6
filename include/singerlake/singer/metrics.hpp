#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "singerlake/base/log.hpp"

namespace singerlake {

using CountsByStream = std::map<std::string, std::uint64_t>;

// Singer METRIC lines, in the Meltano SDK's form.
class Metrics {
 public:
  explicit Metrics(Log& log) : log_(log) {}

  bool is_due() const { return Clock::now() - last_report_ >= std::chrono::minutes(1); }
  // Takes totals, and logs how much each has grown since the last call.
  void report_records(const CountsByStream& totals);
  void report_duration(bool succeeded);

 private:
  using Clock = std::chrono::steady_clock;

  Log& log_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_report_ = start_;
  CountsByStream reported_;
};

}  // namespace singerlake
