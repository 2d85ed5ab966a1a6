#include "singerlake/postgres/loader.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake::postgres {
namespace {

const std::string& stream_of(const Event& schema) {
  return std::get<Event::Schema>(schema.message).version->stream;
}

Error blamed_on(const Event& schema, const Error& error) {
  return Error(error.kind(),
               fmt::format("stream '{}': {}", excerpt(stream_of(schema)), error.what()))
      .at(schema.place);
}

}  // namespace

Loader::Loader(Connection& connection, const RowConverter& converter, Checkpointer& checkpointer,
               const LoadOptions& options, Log& log)
    : connection_(connection),
      converter_(converter),
      checkpointer_(checkpointer),
      options_(options),
      log_(log),
      writer_(connection, [this](const RowReference& row, const Error& error) {
        reject(rejection_of(*row.segment, *row.record, error.what()));
        --destinations_.at(row.segment->version->stream).records;
      }) {}

void Loader::load(Batch batch, BatchEnd end) {
  const std::optional<Failure> failure = admit(std::move(batch));
  std::optional<std::uint64_t> last_state;
  for (const Event& event : held_events_) {
    if (std::holds_alternative<Event::State>(event.message) &&
        (!failure || event.ordinal < failure->ordinal))
      last_state = event.ordinal;
  }
  if (last_state) send_until(*last_state + 1);
  if (!last_state || failure || end != BatchEnd::full) checkpointer_.commit_if_at_state();
  if (failure) throw failure->error;
  if (end == BatchEnd::input_failed) return;

  if (end == BatchEnd::input_ended && !options_.state_id.empty() &&
      (checkpointer_.has_changes_past_state() || !with_held_rows_.empty() ||
       !held_events_.empty())) {
    throw Error(
        ErrorKind::rejected,
        "the input ends with rows that no STATE follows, and with state_id those are not committed")
        .with_remedy(
            "If the tap has failed, run it again from --last-state. If it sends no last STATE, do "
            "not set state_id");
  }
  if (!last_state || end >= BatchEnd::rows_are_due) send_until(no_end);
  if (end >= BatchEnd::rows_are_due) checkpointer_.commit_if_allowed();
}

CountsByStream Loader::records_by_stream() const {
  CountsByStream counts;
  for (const auto& [stream, destination] : destinations_)
    counts.emplace(stream, destination.records);
  return counts;
}

// Makes the tables ready for the batch, sets its bad lines aside, and holds the rest. Returns the
// first message that ends the run. Tables are changed first, since that is best done between two
// transactions, and a new or wider column makes no difference to the rows before it.
std::optional<Loader::Failure> Loader::admit(Batch batch) {
  std::vector<Rejection> rejections;
  std::optional<Failure> failure = admit_events(std::move(batch.events), rejections);
  for (auto& converted : batch.converted) {
    for (Segment& segment : converted.get()) {
      if (failure && segment.records.front().ordinal > failure->ordinal) continue;
      Destination& destination = destinations_.at(segment.version->stream);
      while (!fit_to_table(destination, segment, rejections)) {
      }
      warn_of_undeclared(destination, segment);
      if (segment.records.empty()) continue;
      if (destination.held.empty()) with_held_rows_.push_back(&destination);
      destination.held.push_back(std::move(segment));
    }
  }

  std::ranges::sort(rejections, {}, &Rejection::ordinal);
  for (const Rejection& rejection : rejections) {
    if (failure && rejection.ordinal > failure->ordinal) break;
    try {
      reject(rejection);
    } catch (const Error& error) {
      failure = {rejection.ordinal, error};
    }
  }
  return failure;
}

std::optional<Loader::Failure> Loader::admit_events(std::vector<Event> events,
                                                    std::vector<Rejection>& rejections) {
  std::optional<Failure> failure;
  // The SCHEMAs that need a new column, by the rank of their destination.
  std::map<std::size_t, std::vector<const Event*>> with_new_columns;
  for (Event& event : events) {
    if (const auto* schema = std::get_if<Event::Schema>(&event.message)) {
      try {
        Destination& destination = destination_for(schema->version->stream);
        if (destination.table.prepare_for(*schema->version))
          with_new_columns[destination.rank].push_back(&event);
      } catch (const Error& error) {
        // After an error of the server's, the transaction cannot be committed any more.
        if (error.kind() != ErrorKind::rejected) throw blamed_on(event, error);
        failure = {event.ordinal, blamed_on(event, error)};
        break;
      }
    } else if (const auto* bad = std::get_if<Event::BadLine>(&event.message)) {
      rejections.push_back(
          {event.ordinal, event.place, bad->cause.what(),
           [original = bad->original](ByteSink& sink) { original->copy_to(sink); }});
    } else {
      held_events_.push_back(std::move(event));
    }
  }
  for (const auto& [rank, schemas] : with_new_columns) {
    const Event& first = *schemas.front();
    try {
      destinations_.at(stream_of(first)).table.add_missing_columns();
    } catch (const Error& error) {
      if (schemas.size() == 1) throw blamed_on(first, error);
      throw blamed_on(
          first,
          Error(error.kind(),
                fmt::format("cannot add the columns of the {} SCHEMAs from here to {}: {}",
                            schemas.size(), to_string(schemas.back()->place), error.what())));
    }
  }
  return failure;
}

Loader::Destination& Loader::destination_for(const std::string& stream) {
  auto known = destinations_.find(stream);
  if (known == destinations_.end()) {
    TableName name = table_for(stream, options_.schema, connection_);
    const auto [other, is_new] = stream_of_table_.emplace(name, stream);
    if (!is_new || checkpointer_.stores_state_in(name)) {
      throw Error(ErrorKind::rejected,
                  fmt::format("it would share the table {} with {}", name.in_sql(),
                              is_new ? "the stored states" : "stream '" + other->second + "'"))
          .with_remedy(
              "A table is named by the first 63 bytes after the last '-' in a stream's name. "
              "Rename the stream; tap-singerlake has the setting renames");
    }
    known = destinations_
                .emplace(stream, Destination{destinations_.size(),
                                             {connection_, log_, std::move(name),
                                              [this] { checkpointer_.commit_if_allowed(); }}})
                .first;
  }
  return known->second;
}

// Brings the segment's rows into the table's format, and takes out the records that do not fit.
// Returns false if it has instead widened a column, and so must be called again.
bool Loader::fit_to_table(Destination& destination, Segment& segment,
                          std::vector<Rejection>& rejections) {
  Table& table = destination.table;
  table.update_format(segment.version);
  if (segment.format != segment.version->format()) converter_.convert(segment);
  if (segment.bad_records.empty()) return true;

  for (const auto& [index, column, cause, wider] : segment.bad_records) {
    if (!wider || !table.can_widen(*column)) continue;
    try {
      table.widen(*column, *wider);
    } catch (const ServerError& error) {
      const Record& record = segment.records[index];
      throw Error(ErrorKind::io,
                  fmt::format("{}: the column '{}' must be widened, since {}, but that failed. {}",
                              describe(segment, record), column->name, cause, error.what()))
          .at({segment.file, record.line_number})
          .with_remedy("Change its type to numeric yourself, and run again");
    }
    return false;
  }
  for (const auto& [index, column, cause, wider] : segment.bad_records) {
    rejections.push_back(
        rejection_of(segment, segment.records[index],
                     column == nullptr ? cause
                                       : fmt::format("the column '{}' is {}, but {}", column->name,
                                                     table.type_name(*column), cause)));
  }
  segment.bad_records.clear();
  std::erase_if(segment.records, [](const Record& record) { return record.row_size == 0; });
  return true;
}

void Loader::warn_of_undeclared(Destination& destination, const Segment& segment) {
  constexpr std::size_t most_warnings = 20;
  for (const std::string& name : segment.undeclared_properties) {
    if (destination.warned_of_properties.size() < most_warnings &&
        destination.warned_of_properties.insert(name).second) {
      log_.warn(
          fmt::format("stream '{}': the property '{}' is not in the schema, so it is not loaded",
                      excerpt(segment.version->stream), name));
    }
  }
}

// Sends every held message whose ordinal is below `end`.
void Loader::send_until(std::uint64_t end) {
  std::optional<std::string> state;
  for (; !held_events_.empty() && held_events_.front().ordinal < end; held_events_.pop_front()) {
    Event& event = held_events_.front();
    if (const auto* activation = std::get_if<Event::Activation>(&event.message)) {
      activate(*activation, event.ordinal);
    } else {
      state = std::move(std::get<Event::State>(event.message).value);
    }
  }
  // A tap declares a parent before its children, which matters if there are foreign keys.
  std::ranges::sort(with_held_rows_, {}, &Destination::rank);
  // Each table takes a few of the server's locks until the commit, and by default it has 6,400.
  constexpr std::size_t most_tables = 500;
  for (std::span<Destination*> rest = with_held_rows_; !rest.empty();) {
    const auto group = rest.first(std::min(rest.size(), most_tables));
    rest = rest.subspan(group.size());
    std::vector<Table*> with_due_rows;
    for (Destination* each : group) {
      if (!each->held.empty() && each->held.front().records.front().ordinal < end)
        with_due_rows.push_back(&each->table);
    }
    Table::lock(std::move(with_due_rows));  // This spares send_rows() two queries for each.
    for (Destination* each : group) send_rows(*each, end);
    if (group.size() == most_tables) checkpointer_.commit_if_allowed();
  }
  std::erase_if(with_held_rows_, [](const Destination* each) { return each->held.empty(); });
  if (state) checkpointer_.note_state(std::move(*state));
}

void Loader::send_rows(Destination& destination, std::uint64_t end) {
  std::deque<Segment>& held = destination.held;
  const auto is_due = [end](const Record& record) { return record.ordinal < end; };
  while (!held.empty() && is_due(held.front().records.front())) {
    const auto last = std::ranges::find_if(held, [&](const Segment& segment) {
      return segment.version != held.front().version || !is_due(segment.records.front());
    });
    const std::ranges::subrange segments(held.begin(), last);

    // Someone else may have changed the table since the last commit.
    std::vector<Rejection> rejections;
    do {
      checkpointer_.note_change();
      Table::lock({&destination.table});
    } while (!std::ranges::all_of(segments, [&](Segment& segment) {
      return fit_to_table(destination, segment, rejections);
    }));
    for (const Rejection& rejection : rejections) reject(rejection);

    std::vector<RowReference> rows;
    for (const Segment& segment : segments) {
      for (const Record& record : segment.records) {
        if (!is_due(record)) break;
        rows.push_back({&segment, &record});
        if (segment.is_from_batch_file || record.table_version != destination.active_version)
          destination.active_version.clear();
      }
    }
    destination.records += rows.size();
    try {
      if (!rows.empty()) writer_.write(destination.table, rows);
    } catch (const ServerError& error) {
      throw error.at({"cannot load " + destination.table.name().in_sql()});
    }
    for (Segment& segment : segments) std::erase_if(segment.records, is_due);
    while (!held.empty() && held.front().records.empty()) held.pop_front();
  }
}

void Loader::activate(const Event::Activation& activation, std::uint64_t ordinal) {
  Destination& destination = destinations_.at(activation.stream);
  send_rows(destination, ordinal);
  const std::string version = std::to_string(activation.table_version);
  if (const auto lost = destination.incomplete_versions.find(version);
      lost != destination.incomplete_versions.end() && lost->second < ordinal) {
    return log_.warn(
        fmt::format("ignoring ACTIVATE_VERSION {} of stream '{}': a record of that version was "
                    "skipped, and its earlier row would be deleted",
                    version, excerpt(activation.stream)));
  }
  // This would read the whole table only to find nothing.
  if (std::exchange(destination.active_version, version) == version) return;
  checkpointer_.note_change();
  connection_.execute(
      fmt::format(fmt::runtime(options_.deletes_rows
                                   ? "delete from {} where {}"
                                   : "update {} set _sdc_deleted_at = statement_timestamp() where "
                                     "_sdc_deleted_at is null and {}"),
                  destination.table.name().in_sql(),
                  "(_sdc_table_version is null or _sdc_table_version < $1::bigint)"),
      {version});
}

// This also notes that the record's table version is incomplete.
Loader::Rejection Loader::rejection_of(const Segment& segment, const Record& record,
                                       const std::string& cause) {
  std::string version(record.table_version.empty()
                          ? json::find_member(record.record, "_sdc_table_version")
                          : record.table_version);
  std::erase(version, '"');
  std::uint64_t& first = destinations_.at(segment.version->stream)
                             .incomplete_versions.try_emplace(version, no_end)
                             .first->second;
  first = std::min(first, record.ordinal);
  return {record.ordinal,
          {segment.file, record.line_number},
          describe(segment, record) + ": " + cause,
          [text = segment.text, line = record.line](ByteSink& sink) {
            sink.write(line);
            sink.write("\n");
          }};
}

}  // namespace singerlake::postgres
