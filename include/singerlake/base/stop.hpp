#pragma once

#include <stop_token>

#include "singerlake/base/error.hpp"

namespace singerlake {

// Long work calls this wherever giving up is safe.
inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::stopped, "stopped on request");
}

}  // namespace singerlake
