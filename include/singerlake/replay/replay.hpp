#pragma once

#include <cstdint>
#include <map>
#include <stop_token>
#include <string>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/log.hpp"
#include "singerlake/base/progress.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

struct ReplaySummary {
  std::map<std::string, std::uint64_t> records_by_stream;
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::size_t chunks_listed = 0;
  std::size_t chunks_read = 0;
  std::uint64_t peak_spill_size = 0;
  std::size_t parallel_merges = 0;
};

// Writes the lake's messages to `sink` in time order. If it throws, what has gone out is a prefix
// of what a sound lake would give, and ends on a whole line.
ReplaySummary replay(const Store& store, const ReplayOptions& options, ByteSink& sink, Log& log,
                     Progress& progress, const std::stop_token& stop);

// For the steps before any output. A stop in one of them ends with the state that we were given.
auto restating_if_stopped(const ReplayOptions& options, ByteSink& sink, const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped && options.extent == Extent::everything) {
      sink.write(options.state.line() + '\n');
    }
    throw;
  }
}

}  // namespace singerlake
