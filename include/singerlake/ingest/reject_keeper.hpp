#pragma once

#include <memory>

#include "singerlake/base/log.hpp"
#include "singerlake/ingest/context.hpp"

namespace singerlake {

// Saves the lines that cannot be stored in a chunk. Like chunks, they are made durable before any
// later STATE is echoed.
class RejectKeeper : public StateWatermark::Holder {
 public:
  // The arguments must outlive the keeper.
  RejectKeeper(IngestContext& context, Log& log) : context_(context), log_(log) {}

  // Keeps the line and logs a warning. Throws instead of warning if there are now more rejected
  // lines than max_errors allows.
  void reject(const Place& place, const Error& cause, const SpillBuffer& original);
  // Keeps the line, and throws whatever max_errors is.
  [[noreturn]] void reject_fatally(const Place& place, const Error& cause,
                                   const SpillBuffer& original);
  // Keeps the line, without warning or throwing.
  void keep(const Place& place, const Error& cause, const SpillBuffer& original);

  void flush() override;
  std::uint64_t count() const { return count_; }

 private:
  IngestContext& context_;
  Log& log_;
  std::unique_ptr<Rejects> held_;
  StateWatermark::Ticket ticket_;
  std::uint64_t count_ = 0;
};

}  // namespace singerlake
