#include "singerlake/postgres/load.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/columns/decimal.hpp"
#include "singerlake/ingest/message_input.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/postgres/batch_builder.hpp"
#include "singerlake/postgres/loader.hpp"
#include "singerlake/singer/lenient_parser.hpp"

namespace singerlake::postgres {
namespace {

using Clock = std::chrono::steady_clock;

std::int64_t version_to_activate(const Envelope& envelope) {
  std::string scratch;
  const std::string_view text = envelope.table_version;
  const auto number = Decimal::parse(text.starts_with('"') ? json::unquote(text, scratch) : text);
  if (const auto version = number ? number->to_integer() : std::nullopt) return *version;
  throw Error(ErrorKind::bad_line,
              fmt::format("the version to activate, {}, is not an integer", excerpt(text)));
}

// The reading thread.
class Reader : private MessageHandler {
 public:
  Reader(Input& input, Connection& connection, const LoadOptions& options,
         WritableStore* dead_letter, ByteSink& state_output, Log& log, Progress& progress,
         const std::stop_token& stop)
      : options_(options),
        log_(log),
        progress_(progress),
        metrics_(log),
        space_(options.temp_dir, 2 * mebibyte),
        converter_(connection.time_zone(), options),
        checkpointer_(connection, options, dead_letter, space_, state_output, log),
        loader_(connection, converter_, checkpointer_, options, log),
        workers_(options.workers),
        batch_(converter_, workers_),
        messages_(input, *this, options.max_line_size, progress, stop) {
    connection.commit();
  }

  LoadSummary run() {
    try {
      messages_.read_all();
      hand_over(BatchEnd::input_ended);
      wait_for_loader();
    } catch (const Error&) {
      if (!loader_has_failed_) {
        hand_over(BatchEnd::input_failed);
        wait_for_loader();  // If it finds an error in an earlier line, that one is thrown.
      }
      metrics_.report_duration(false);
      throw;
    }
    messages_.notices().report(log_);
    metrics_.report_records(loader_.records_by_stream());
    metrics_.report_duration(true);
    return {loader_.records_by_stream(), checkpointer_.rejected_count()};
  }

 private:
  struct Stream {
    std::shared_ptr<StreamVersion> version;
    std::shared_ptr<const RowFormat> declared;
    std::uint64_t digest = 0;  // Of the SCHEMA line.
  };

  void on_tick() override {
    if (loading_.valid() && loading_.wait_for(Clock::duration()) == std::future_status::ready)
      wait_for_loader();
    const auto is_due = [now = Clock::now(), this](const std::optional<Clock::time_point>& since) {
      return since && now - *since >= options_.max_batch_age;
    };
    if (is_due(rows_since_)) {
      rows_since_ = state_since_ = std::nullopt;
      last_due_ = Clock::now();
      hand_over(BatchEnd::rows_are_due);
    } else if (is_due(state_since_)) {
      state_since_.reset();
      last_due_ = Clock::now();
      hand_over(BatchEnd::state_is_due);
    }
  }

  void on_message(std::string_view line, const Envelope& envelope) override {
    if (envelope.type == MessageType::schema) return on_schema(line, envelope);
    const auto stream = streams_.find(envelope.stream);
    if (envelope.type == MessageType::record) {
      if (stream == streams_.end()) throw record_before_schema(envelope);
      batch_.add_record(stream->second.version, stream->second.declared->columns.size(), line,
                        envelope, messages_.place(), messages_.is_in_batch_file());
      progress_.records.fetch_add(1, std::memory_order_relaxed);
    } else if (!options_.activates_versions) {
      return;
    } else if (stream == streams_.end()) {
      throw Error(ErrorKind::bad_line,
                  fmt::format("an ACTIVATE_VERSION of '{}' comes before any SCHEMA of it",
                              excerpt(envelope.stream)));
    } else {
      batch_.add_event(Event::Activation{stream->first, version_to_activate(envelope)},
                       messages_.place(), line.size());
    }
    after_change();
  }

  // A SCHEMA is never skipped under max_errors, since the records after it would lose values.
  void on_schema(std::string_view line, const Envelope& envelope) {
    const auto known = streams_.find(envelope.stream);
    if (known != streams_.end() && known->second.digest == digest_of(line)) return;
    std::shared_ptr<StreamVersion> version;
    try {
      version = std::make_shared<StreamVersion>(Json::from_checked(line), options_);
    } catch (const Error& error) {
      throw Error(ErrorKind::rejected,
                  fmt::format("stream '{}': {}", excerpt(envelope.stream), error.what()))
          .at(messages_.place());
    }
    if (const auto& validator = version->validator) {
      if (const auto warning = validator->warning(version->stream)) log_.warn(*warning);
    }
    const Stream& stream =
        streams_[version->stream] = {version, version->format(), digest_of(line)};
    batch_.add_event(Event::Schema{version}, messages_.place(),
                     line.size() + (2 * sizeof(Column) * stream.declared->columns.size()));
    after_change();
  }

  void on_state(std::string_view value) override {
    batch_.add_event(Event::State{std::string(value)}, messages_.place(), value.size());
    // If no row is waiting, the STATE is due at once. Otherwise its wait counts from the last
    // commit, so that the rows of a tap that is mostly silent do not wait at all.
    if (!state_since_) {
      state_since_ =
          rows_since_ ? last_due_
                      : Clock::now() - std::chrono::ceil<Clock::duration>(options_.max_batch_age);
    }
    rows_since_.reset();
    hand_over_if_full();
  }

  void on_bad_line(const Error& cause, const LineCopier& copy, bool is_fatal) override {
    if (is_fatal) throw Error(ErrorKind::rejected, cause.what()).at(messages_.place());
    const auto original = std::make_shared<SpillBuffer>(space_);
    copy(*original);
    batch_.add_event(Event::BadLine{cause, original}, messages_.place(), kibibyte);
    after_change();
    // The loader would end the run anyway, but perhaps only after max_batch_age.
    if (bad_lines_++ == options_.max_errors) hand_over(BatchEnd::state_is_due);
  }

  bool declares(std::string_view stream, std::string_view property) const override {
    const auto known = streams_.find(stream);
    return known != streams_.end() && known->second.declared->index_of.contains(property);
  }

  void after_change() {
    if (!rows_since_) rows_since_ = Clock::now();
    hand_over_if_full();
  }

  void hand_over_if_full() {
    if (batch_.size() < batch_size_) return;
    // Each table in a batch takes a COPY of its own, so only many streams gain from a larger batch.
    constexpr std::size_t usual_size = 60 * mebibyte;
    constexpr std::size_t size_for_a_stream = 32 * kibibyte;
    const std::size_t full_size =
        std::min(options_.largest_batch, std::max(usual_size, streams_.size() * size_for_a_stream));
    batch_size_ = std::min(2 * batch_size_, full_size);
    const bool is_oversized = batch_.size() > 2 * full_size;
    hand_over(BatchEnd::full);
    if (is_oversized) wait_for_loader();  // So that very long lines do not pile up in memory.
  }

  void hand_over(BatchEnd end) {
    Batch batch = batch_.take();
    wait_for_loader();
    if (metrics_.is_due()) metrics_.report_records(loader_.records_by_stream());
    loading_ =
        sender_.submit([this, batch = std::move(batch), end](std::size_t /*worker*/) mutable {
          loader_.load(std::move(batch), end);
        });
  }

  void wait_for_loader() {
    if (!loading_.valid()) return;
    loader_has_failed_ = true;
    loading_.get();
    loader_has_failed_ = false;
  }

  const LoadOptions& options_;
  Log& log_;
  Progress& progress_;
  Metrics metrics_;
  SpillSpace space_;
  RowConverter converter_;
  Checkpointer checkpointer_;  // While loading_ is valid, only the sender may touch these two.
  Loader loader_;
  WorkerPool workers_;
  WorkerPool sender_{1};  // It waits for the workers, so it must end before they do.
  std::future<void> loading_;
  bool loader_has_failed_ = false;
  BatchBuilder batch_;
  // It is small at first, so that the server starts early.
  std::size_t batch_size_ = std::min(options_.largest_batch, 5 * mebibyte);
  MessageInput messages_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::uint64_t bad_lines_ = 0;
  // When the oldest uncommitted message came: of those up to the last STATE, and of those after it.
  std::optional<Clock::time_point> state_since_;
  std::optional<Clock::time_point> rows_since_;
  Clock::time_point last_due_ = Clock::now();
};

}  // namespace

LoadSummary load(Input& input, Connection& connection, const LoadOptions& options,
                 WritableStore* dead_letter, ByteSink& state_output, Log& log, Progress& progress,
                 const std::stop_token& stop) {
  progress.has_begun = true;
  return Reader(input, connection, options, dead_letter, state_output, log, progress, stop).run();
}

}  // namespace singerlake::postgres
