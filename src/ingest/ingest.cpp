#include "singerlake/ingest/ingest.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/ingest/batch.hpp"
#include "singerlake/ingest/reject_keeper.hpp"
#include "singerlake/ingest/router.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/lake/line_reader.hpp"
#include "singerlake/lake/notices.hpp"
#include "singerlake/singer/message_parser.hpp"

namespace singerlake {
namespace {

// A runner stores whatever we echo, so echoing an empty state would wipe its bookmarks. A state
// that clears one stream's bookmark, such as {"bookmarks":{"users":{}}}, does not count as empty.
bool is_empty_state(std::string_view value) {
  if (value.size() > kibibyte) return false;
  return is_one_of(to_string(Json::from_checked(value)),
                   {"null", "{}", "[]", R"("")", R"({"bookmarks":{}})", R"({"bookmarks":null})"});
}

// The work of the reading thread. This class is also the ByteSource of its own line reader. That
// lets it do timed work, such as publishing an old chunk, while it waits for a silent tap.
class Ingest : private ByteSource {
 public:
  Ingest(Input& input, IngestContext& context, Log& log, Progress& progress, std::stop_token stop)
      : input_(input),
        context_(context),
        log_(log),
        progress_(progress),
        stop_(std::move(stop)),
        router_(context, log),
        rejects_(context, log),
        metrics_(log),
        lines_(context.options.max_line_size) {}

  IngestSummary run() {
    try {
      read_messages();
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
  std::size_t read(std::span<char> into) override {
    do {
      do_what_is_due();
    } while (!input_.wait(std::chrono::milliseconds(50)));
    const std::size_t count = input_.read(into);
    if (std::exchange(is_first_read_, false)) check_is_text({into.data(), count});
    return count;
  }

  static void check_is_text(std::string_view start) {
    const auto foreign = foreign_format_of(start);
    if (!foreign && codec_of(start) == Codec::none) return;
    throw Error(ErrorKind::damaged, fmt::format("stdin is {}", foreign.value_or("compressed")))
        .with_remedy(foreign ? "Convert it to JSON Lines in UTF-8"
                             : "Pipe it through tap-singerlake --lake FILE, or decompress it");
  }

  void do_what_is_due() {
    throw_if_stopped(stop_);
    context_.watermark.flush_those_older_than(context_.options.max_chunk_age);
    context_.echo_safe_state();
    context_.publisher.check();
    if (metrics_.is_due()) metrics_.report_records(router_.records_by_stream());
    progress_.records = router_.record_count();
    progress_.fraction_done = input_.fraction_read().value_or(0);
  }

  void read_messages() {
    lines_.start(*this);
    for_each_line(lines_, source_, [this](std::string_view line) { take_message(line); });
  }

  void for_each_line(LineReader& lines, const std::string& file, const auto& take) {
    while (true) {
      try {
        const std::string_view line = lines.next();
        if (line.empty()) return;
        take(line);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_line) throw;
        reject_line(lines, file, error);
      }
    }
  }

  void reject_line(LineReader& lines, const std::string& file, const Error& cause) {
    SpillBuffer original(context_.compressors.space());
    lines.copy_whole_line_to(original);
    const Place place{file, lines.line_number()};
    if (&lines == &lines_ && lines.is_truncated()) {
      rejects_.reject_fatally(
          place, cause.with_remedy("The input ends in mid-line, so the tap has probably failed"),
          original);
    }
    rejects_.reject(place, cause, original);
  }

  void take_message(std::string_view line) {
    const Envelope& envelope = parser_.parse(line);
    if (envelope.type == MessageType::state) {
      if (envelope.state_value.empty())
        throw Error(ErrorKind::bad_line, R"(the STATE message has no "value")");
      if (!is_empty_state(envelope.state_value))
        context_.watermark.note_state(envelope.state_value);
    } else if (envelope.type == MessageType::batch) {
      take_batch(line);
    } else if (envelope.type == MessageType::unknown) {
      notices_.add(Notice::unknown_type, source_, lines_.line_number(), envelope.type_name);
    } else {
      router_.route(line, envelope, lines_.line_number());
    }
    context_.echo_safe_state();
  }

  // A BATCH or a batch file that cannot be read ends the run, whatever max_errors is. Keeping the
  // line would not save the records, because the files may be gone by the time anyone looks.
  void take_batch(std::string_view line) {
    std::string path;
    try {
      Batch batch(line);
      for (const std::string& each : batch.paths()) take_batch_file(batch, path = each);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::stopped || error.kind() == ErrorKind::rejected) throw;
      SpillBuffer original(context_.compressors.space());
      lines_.copy_whole_line_to(original);
      rejects_.reject_fatally({source_, lines_.line_number()},
                              path.empty() ? error : error.at({path}), original);
    }
  }

  void take_batch_file(Batch& batch, const std::string& path) {
    std::error_code ignored;
    if (std::filesystem::is_other(path, ignored)) {
      throw Error(ErrorKind::io, "it is a pipe or a device, but a BATCH must list regular files");
    }
    // Read the file twice, so that its checksum is verified before any row is stored.
    FileSource checked(path);
    batch_bytes_.start(checked);
    batch_bytes_.check_rest(stop_);

    FileSource file(path);
    batch_bytes_.start(file);
    LineReader rows(context_.options.max_line_size);
    rows.start(batch_bytes_);
    for_each_line(rows, path, [&](std::string_view row) {
      const std::string_view message = batch.message_for(row, router_.schema_of(batch.stream()));
      router_.route(message, parser_.parse(message), lines_.line_number());
      if (rows.line_number() % 1024 == 0) throw_if_stopped(stop_);
    });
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
          rejects_.reject({source_, orphan->line_number}, cause, original);
        } else {
          rejects_.keep({source_, orphan->line_number}, cause, original);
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

    notices_.report(log_);
    if (rejects_.count() > 0) {
      log_.warn(fmt::format("kept {} in {}", counted(rejects_.count(), "rejected line"),
                            context_.publisher.rejects_location()));
    }
    metrics_.report_records(router_.records_by_stream());
    metrics_.report_duration(succeeded);
  }

  Input& input_;
  IngestContext& context_;
  Log& log_;
  Progress& progress_;
  std::stop_token stop_;
  const std::string source_ = "stdin";
  Router router_;
  RejectKeeper rejects_;
  Metrics metrics_;
  Notices notices_;
  LineReader lines_;
  MessageParser parser_;
  Decompressor batch_bytes_;
  bool is_first_read_ = true;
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
