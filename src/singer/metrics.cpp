#include "singerlake/singer/metrics.hpp"

#include <utility>

#include <fmt/format.h>

#include "singerlake/json/write.hpp"

namespace singerlake {

void Metrics::report_records(const CountsByStream& totals) {
  last_report_ = Clock::now();
  for (const auto& [stream, total] : totals) {
    log_.metric(fmt::format(
        R"({{"type":"counter","metric":"record_count","value":{},"tags":{{"stream":{}}}}})",
        total - std::exchange(reported_[stream], total), to_string(Json::string(stream))));
  }
}

void Metrics::report_duration(bool succeeded) {
  log_.metric(fmt::format(
      R"({{"type":"timer","metric":"sync_duration","value":{:.3f},"tags":{{"status":"{}"}}}})",
      std::chrono::duration<double>(Clock::now() - start_).count(),
      succeeded ? "succeeded" : "failed"));
}

}  // namespace singerlake
