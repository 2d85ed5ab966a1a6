#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/inspect/page.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {

// What a replay from some state has still to send of one stream.
struct Backlog {
  std::uint64_t chunks = 0;
  std::uint64_t bytes = 0;
  // Seconds from the place where the replay would start to the newest record. It is 0 only if no
  // chunk is pending.
  std::int64_t lag = 0;
};

// One row of `singerlake status`.
struct StreamStatus {
  std::string tap_id;
  std::string stream;
  std::optional<std::int64_t> age;  // Seconds since the newest record, if there is one.
  std::optional<Backlog> backlog;   // Set if a state was given.
};

// It goes by file names where it can. For each stream, it opens the chunks that end in the second
// of the bookmark, and those at the stream's end that may hold no record.
std::vector<StreamStatus> status_of(const ReplayContext& context, const std::optional<State>& state,
                                    Instant now);

struct StatusLimits {
  std::optional<double> max_age;  // Both are in seconds.
  std::optional<double> max_lag;

  bool is_too_old(const StreamStatus& status) const {
    return max_age && status.age && static_cast<double>(*status.age) > *max_age;
  }
  bool is_too_far_behind(const StreamStatus& status) const {
    return max_lag && status.backlog && static_cast<double>(status.backlog->lag) > *max_lag;
  }
};

// Throws ErrorKind::rejected, naming the streams, if any is over a limit.
void check_limits(const std::vector<StreamStatus>& streams, const StatusLimits& limits);

Json to_json(const std::vector<StreamStatus>& streams);
void print(const std::vector<StreamStatus>& streams, const StatusLimits& limits, Page& page);

}  // namespace singerlake
