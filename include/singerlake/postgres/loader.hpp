#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "singerlake/postgres/batch.hpp"
#include "singerlake/postgres/checkpointer.hpp"
#include "singerlake/postgres/row_converter.hpp"
#include "singerlake/postgres/row_writer.hpp"
#include "singerlake/postgres/table.hpp"
#include "singerlake/singer/metrics.hpp"

namespace singerlake::postgres {

// What the reading thread knows of the input after a batch.
enum class BatchEnd : std::uint8_t {
  full,          // More follows.
  state_is_due,  // A STATE has waited for max_batch_age.
  rows_are_due,  // So have rows that no STATE follows.
  input_ended,
  input_failed,  // The input is bad from here on, or a signal has come.
};

// Applies batches to the database. For one thread.
//
// A transaction can be committed with a state only if it holds nothing that came after that STATE.
// So the loader sends a batch up to its last STATE, and holds the rest back until the next batch.
// If that one has no STATE, the loader commits first, and then sends it all. Thus a transaction can
// always end at the last STATE that it has seen, and at most two batches are held.
class Loader {
 public:
  // The arguments must outlive the loader.
  Loader(Connection& connection, const RowConverter& converter, Checkpointer& checkpointer,
         const LoadOptions& options, Log& log);

  // If a message cannot be loaded, this commits up to the last STATE before it, and throws.
  void load(Batch batch, BatchEnd end);

  // Counts the records that the server has taken.
  CountsByStream records_by_stream() const;

 private:
  static constexpr std::uint64_t no_end = std::numeric_limits<std::uint64_t>::max();

  struct Destination {
    std::size_t rank;  // By its first SCHEMA.
    Table table;
    std::deque<Segment> held;
    std::set<std::string> warned_of_properties;
    std::uint64_t records = 0;
    // For each table version that has lost a record to max_errors, the first such record's ordinal.
    std::map<std::string, std::uint64_t, std::less<>> incomplete_versions;
    // The version that was activated last. It is cleared when a row of another version is written.
    std::string active_version;
  };
  struct Rejection {
    std::uint64_t ordinal;
    Place place;
    std::string cause;
    std::function<void(ByteSink&)> original;
  };
  struct Failure {
    std::uint64_t ordinal;
    Error error;
  };

  std::optional<Failure> admit(Batch batch);
  std::optional<Failure> admit_events(std::vector<Event> events,
                                      std::vector<Rejection>& rejections);
  Destination& destination_for(const std::string& stream);
  bool fit_to_table(Destination& destination, Segment& segment, std::vector<Rejection>& rejections);
  void warn_of_undeclared(Destination& destination, const Segment& segment);
  void send_until(std::uint64_t end);
  void send_rows(Destination& destination, std::uint64_t end);
  void activate(const Event::Activation& activation, std::uint64_t ordinal);
  Rejection rejection_of(const Segment& segment, const Record& record, const std::string& cause);
  void reject(const Rejection& rejection) {
    checkpointer_.reject(rejection.place, rejection.cause, rejection.original);
  }

  Connection& connection_;
  const RowConverter& converter_;
  Checkpointer& checkpointer_;
  const LoadOptions& options_;
  Log& log_;
  RowWriter writer_;
  std::map<std::string, Destination> destinations_;  // By stream.
  std::map<TableName, std::string> stream_of_table_;
  std::vector<Destination*> with_held_rows_;
  std::deque<Event> held_events_;  // Only activations and states.
};

}  // namespace singerlake::postgres
