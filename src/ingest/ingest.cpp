#include "singerlake/ingest/ingest.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/ingest/message_input.hpp"
#include "singerlake/ingest/reject_keeper.hpp"
#include "singerlake/ingest/router.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"

namespace singerlake {
namespace {

// The work of the reading thread.
class Ingest : private MessageHandler {
 public:
  Ingest(Input& input, IngestContext& context, Log& log, Progress& progress,
         const std::stop_token& stop)
      : context_(context),
        log_(log),
        progress_(progress),
        router_(context, log),
        rejects_(context, log),
        metrics_(log),
        messages_(input, *this, context.options.max_line_size, progress, stop) {}

  IngestSummary run() {
    try {
      messages_.read_all();
      reject_activations_without_schema(true);
    } catch (const Error&) {
      reject_activations_without_schema(false);
      close(false);
      throw;
    }
    close(true);
    return {router_.records_by_stream(), router_.record_count(),
            context_.publisher.chunks_written(), context_.publisher.bytes_written()};
  }

 private:
  void on_tick() override {
    context_.watermark.flush_those_older_than(context_.options.max_chunk_age);
    context_.echo_safe_state();
    context_.publisher.check();
    if (metrics_.is_due()) metrics_.report_records(router_.records_by_stream());
    progress_.records = router_.record_count();
  }

  void on_message(std::string_view line, const Envelope& envelope) override {
    router_.route(line, envelope, messages_.input_line());
    context_.echo_safe_state();
  }

  void on_state(std::string_view value) override {
    context_.watermark.note_state(value);
    context_.echo_safe_state();
  }

  void on_bad_line(const Error& cause, const LineCopier& copy, bool is_fatal) override {
    SpillBuffer original(context_.compressors.space());
    copy(original);
    if (is_fatal) rejects_.reject_fatally(messages_.place(), cause, original);
    rejects_.reject(messages_.place(), cause, original);
  }

  bool declares(std::string_view stream, std::string_view property) const override {
    const Json* schema = router_.schema_of(stream);
    return schema != nullptr &&
           flatten_schema(inline_references(*schema))["properties"].contains(property);
  }

  void reject_activations_without_schema(bool may_throw) {
    for (auto& [stream, writer] : router_.writers()) {
      const Error cause(
          ErrorKind::bad_line,
          fmt::format("no SCHEMA of '{}' came for its ACTIVATE_VERSION", excerpt(stream)));
      while (const auto orphan = writer.take_activation_without_schema()) {
        SpillBuffer original(context_.compressors.space());
        original.write(orphan->line + '\n');
        if (may_throw) {
          rejects_.reject({MessageInput::name, orphan->line_number}, cause, original);
        } else {
          rejects_.keep({MessageInput::name, orphan->line_number}, cause, original);
        }
      }
    }
  }

  void close(bool succeeded) {
    for (auto& [stream, writer] : router_.writers()) {
      writer.flush();
      writer.keep_schema_if_unused();
    }
    rejects_.flush();
    context_.echo_safe_state();
    context_.publisher.wait_until_idle();
    context_.publisher.check();

    messages_.notices().report(log_);
    if (rejects_.count() > 0) {
      log_.warn(fmt::format("kept {} in {}", counted(rejects_.count(), "rejected line"),
                            context_.publisher.rejects_location()));
    }
    metrics_.report_records(router_.records_by_stream());
    metrics_.report_duration(succeeded);
  }

  IngestContext& context_;
  Log& log_;
  Progress& progress_;
  Router router_;
  RejectKeeper rejects_;
  Metrics metrics_;
  MessageInput messages_;
};

}  // namespace

IngestSummary ingest(Input& input, WritableStore& store, const IngestOptions& options,
                     ByteSink& state_output, Log& log, Progress& progress,
                     const std::stop_token& stop) {
  IngestContext context(store, options, state_output);
  progress.has_begun = true;
  return Ingest(input, context, log, progress, stop).run();
}

}  // namespace singerlake
