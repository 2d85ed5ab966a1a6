#pragma once

#include <optional>

#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/singer/envelope.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {

struct StatedTime {
  std::optional<Instant> time;
  LineFaults faults;
};

// The time that a message gives for itself, if any. Throws ErrorKind::bad_line if it is no time.
StatedTime stated_time(const Envelope& envelope, const TimeZone& default_zone);

}  // namespace singerlake
