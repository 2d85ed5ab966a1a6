#pragma once

#include <cstdint>

#include "singerlake/inspect/findings.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {

// The result of `singerlake verify`.
struct Verification {
  Findings findings;
  std::uint64_t chunks = 0;
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;  // The chunks' size as stored.
};

Verification verify(const ReplayContext& context, bool validates_records);

Json to_json(const Verification& verification);
void print(const Verification& verification, Page& page);

}  // namespace singerlake
