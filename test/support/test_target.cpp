#include "support/test_target.hpp"

#include <filesystem>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/store/local_writer.hpp"

namespace singerlake::testing {
namespace {

class StringInput : public Input {
 public:
  StringInput(const std::string& text, std::size_t read_size) : source_(text, read_size) {}

  bool wait(std::chrono::milliseconds /*at_most*/) override { return true; }
  std::size_t read(std::span<char> into) override { return source_.read(into); }

 private:
  StringSource source_;
};

}  // namespace

TestTarget::TestTarget()
    : options{.tap_id = "tap",
              .codec = Codec::none,
              .max_chunk_size = mebibyte,
              .max_chunk_age = std::chrono::hours(1),
              .workers = 2,
              .buffer_budget = mebibyte,
              .member_size = 64 * kibibyte,
              .temp_dir = std::filesystem::temp_directory_path(),
              .max_line_size = mebibyte} {}

Ingested TestTarget::run_on_text(const std::string& text, std::size_t read_size) const {
  StringInput input(text, read_size);
  LocalWriter store("/lake", disk);
  StringSink states;
  StringSink errors;
  Log log(errors, "test");
  log.configure({.level = LogLevel::warning});
  Progress progress;
  Ingested result;
  result.error = error_of([&] { ingest(input, store, options, states, log, progress, {}); });
  for (const std::string_view state : split(states.text, '\n')) {
    if (!state.empty()) result.states.emplace_back(state);
  }
  result.log = errors.text;
  return result;
}

Strings TestTarget::keys() const {
  Strings result;
  for (const auto& file : files()) result.push_back(file.first);
  return result;
}

Replayed TestTarget::replay(const Files& files) {
  TestLake lake;
  lake.store.files = files;
  lake.options.transform.schema_mode = SchemaMode::as_written;
  lake.options.output.activation = ActivationMode::always;
  return lake.replay();
}

std::string state_line(std::size_t number) {
  return R"({"type":"STATE","value":)" + std::to_string(number) + "}";
}

}  // namespace singerlake::testing
