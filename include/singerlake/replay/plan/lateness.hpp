#pragma once

#include <optional>
#include <string>
#include <vector>

#include "singerlake/replay/state/audit.hpp"

namespace singerlake {

// What an audit found, as far as it concerns this run's window. Unlike an Audit, it may outlive the
// digests.
struct Lateness {
  // Returns nullopt if no late chunk overlaps the window.
  static std::optional<Lateness> of(const Audit& found, const Window& window);

  // Returns the start of a sentence for the log.
  std::string describe(const std::string& stream) const;

  Audit::Doubt doubt = Audit::Doubt::none;
  SecondRange starts;  // From the start of the earliest late chunk to that of the latest.
  std::vector<std::string> paths;
};

// "at 2024-03-01T10:00:00Z", or "between ... and ..."
std::string span_text(SecondRange span);

}  // namespace singerlake
