#include "singerlake/base/size.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/tap_program.hpp"

#include "support/temp_folder.hpp"
#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

struct Configured {
  explicit Configured(Strings arguments, const Strings& configs = {}) {
    const TempFolder folder;
    for (const std::string& config : configs) {
      arguments.push_back("--config=" + folder.write(std::to_string(arguments.size()), config));
    }
    const Program program = tap_program();
    Log log(sink, "test");
    error = error_of([&] {
      const CommandLine command_line = parse_command_line(program, arguments);
      const Invocation call{program, command_line, sink, log, {}};
      options = replay_options(load_settings(call), call);
    });
  }

  StringSink sink;
  ReplayOptions options;
  std::string error;
};

}  // namespace

TEST_CASE("a later config beats an earlier one, and a flag beats both", "[cli]") {
  const Configured configured(
      {"--stream", "a,b", "--stream=[c]", "--trust-file-names", "--max-line-size", "2KiB"},
      {R"({"lake":"x","tap_id":"one","streams":["z"],"end_date":"2024-01-01","trust_file_names":false})",
       "\xEF\xBB\xBF"
       R"({"tap_id":"two","end_date":null,"start_date":"2024-03-01T01:00","timezone":"Europe/Berlin"})"});
  REQUIRE(configured.error == "no error");
  const ReplayOptions& options = configured.options;
  CHECK(options.scope.tap_id == "two");
  CHECK(options.scope.streams.patterns.as_given() == Strings{"a,b", "[c]"});
  CHECK(options.scope.window.start == at(0));
  CHECK_FALSE(options.scope.window.end);
  CHECK(options.scope.trust_file_names);
  CHECK(options.resources.max_line_size == 2 * kibibyte);
}

TEST_CASE("choices and booleans are read from flags", "[cli]") {
  const Configured configured({"--trust-file-names", "false", "--lake", "x", "--schema-mode",
                               "as_written", "--activate-version=never"});
  CHECK_FALSE(configured.options.scope.trust_file_names);
  CHECK(configured.options.transform.schema_mode == SchemaMode::as_written);
  CHECK(configured.options.output.activation == ActivationMode::never);
  CHECK_FALSE(Configured({"--lake=x", "--trust-file-names=false"}).options.scope.trust_file_names);
}

TEST_CASE("a wrong setting is named", "[cli]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"threads":"two"})", R"(threads must be a whole number, 1 or more, but is "two")"},
      {R"({"threads":0})", "threads must be"},
      {R"({"streams":"a"})", "streams must be a list"},
      {R"({"start_date":20240301})", "start_date must be a date"},
      {R"({"memory_limit":"lots"})", "memory_limit must be"},
      {R"({"schema_mode":"both"})", "one of merged, as_written"},
      {R"({"timezone":"Berlin"})", "timezone must be"},
      {R"({"trust_file_names":"no"})", "trust_file_names must be true or false"},
      {R"({"temp_dir":"/no/such/folder"})", "temp_dir must be a folder"},
      {R"({"start_date":"2024-02-01","end_date":"2024-01-01"})", "is before start_date"},
      {"{\n'lake': 1}", "line 2, column 1"},
      {"[]", "must hold one JSON object"},
      {"\xff\xfe{", "UTF-16"},
  };
  for (const auto& [config, cause] : cases)
    CHECK_HOLDS(Configured({"--lake=x"}, {config}).error, cause);
  CHECK_HOLDS(Configured({}).error, "lake is required");
  CHECK_HOLDS(Configured({"--lake"}).error, "--lake");
  CHECK_HOLDS(Configured({"some/lake"}).error, "as in: tap-singerlake --lake DIR");
  CHECK_HOLDS(Configured({"--streams", "a"}).error, "The nearest is --stream;");
}

TEST_CASE("an unknown setting is a warning with the nearest name", "[cli]") {
  const Configured configured({"--lake=x"}, {R"({"startdate":"2024-01-01"})"});
  CHECK(configured.error == "no error");
  CHECK_HOLDS(configured.sink.text, "'startdate'; the nearest is 'start_date'");
}

TEST_CASE("the progress line shows rate and time left, and fits", "[cli]") {
  Progress progress;
  progress.has_begun = true;
  progress.fraction_done = 0.25;
  progress.records = 3'000'000;
  const std::chrono::seconds elapsed(30);
  CHECK(progress_line(progress, elapsed, 80) ==
        "[======                  ]  25%  3,000,000 records  100k/s  1:30 left");
  CHECK(progress_line(progress, elapsed, 20).size() == 19);
}

}  // namespace singerlake::testing
