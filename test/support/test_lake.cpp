#include "support/test_lake.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/replay/discovery.hpp"

namespace singerlake::testing {

Instant at(std::int64_t seconds, std::int32_t nanoseconds) {
  return {1'709'251'200 + seconds, nanoseconds};
}

std::string schema_line(const std::string& stream, const std::string& properties,
                        const std::string& keys) {
  return fmt::format(
      R"({{"type":"SCHEMA","stream":"{}","schema":{{"type":"object","properties":{}}},)"
      R"("key_properties":{}}})",
      stream, properties, keys);
}

std::string record_line(const std::string& stream, std::int64_t id, std::optional<Instant> time,
                        const std::string& more) {
  return fmt::format(R"({{"type":"RECORD","stream":"{}","record":{{"id":{}}}{}{}}})", stream, id,
                     more, time ? R"(,"time_extracted":")" + to_string(*time) + '"' : "");
}

std::string activation_line(const std::string& stream, int version) {
  return fmt::format(R"({{"type":"ACTIVATE_VERSION","stream":"{}","version":{}}})", stream,
                     version);
}

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  return text;
}

std::string chunk_key(const std::string& stream, std::int64_t first, std::int64_t last,
                      std::uint64_t sequence) {
  return fmt::format("raw/tap/{0}/{0}-{1}-{2}{3}.singer", stream,
                     to_compact_string(at(first).seconds), to_compact_string(at(last).seconds),
                     sequence == 0 ? "" : fmt::format("-{}", sequence));
}

std::vector<std::string> Replayed::lines(std::string_view type) const {
  std::vector<std::string> result;
  const std::string quoted = fmt::format("\"{}\"", type);
  for (const std::string_view line : split(output, '\n')) {
    if (!line.empty() && (type.empty() || line.find(quoted) != std::string_view::npos)) {
      result.emplace_back(line);
    }
  }
  return result;
}

State Replayed::last_state() const {
  const auto states = lines("STATE");
  return State::parse(states.empty() ? "" : states.back());
}

std::string Replayed::outline() const {
  std::string text;
  for (const std::string& line : lines()) {
    const Json message = Json::parse(line);
    const std::string& type = message["type"].text();
    if (type == "STATE") continue;
    if (!text.empty()) text += ' ';
    if (type == "SCHEMA") text += 'S';
    if (type == "RECORD") text += message["record"]["id"].text();
    if (type == "ACTIVATE_VERSION") text += 'A' + message["version"].text();
  }
  return text;
}

TestLake::TestLake() {
  options.resources.memory = plan_memory(64 * mebibyte, 2);
  options.resources.memory.run_size = 64 * kibibyte;
  options.resources.temp_dir = std::filesystem::temp_directory_path();
  options.resources.max_line_size = mebibyte;
}

std::string TestLake::add_chunk(const std::string& stream, const std::vector<std::int64_t>& seconds,
                                std::uint64_t sequence) {
  std::vector lines{schema_line(stream)};
  for (const std::int64_t second : seconds)
    lines.push_back(record_line(stream, second, at(second)));
  const auto [first, last] = std::ranges::minmax(seconds);
  std::string key = chunk_key(stream, first, last, sequence);
  add(key, lines);
  return key;
}

Replayed TestLake::replay_from(const Store& other) const {
  StringSink output;
  StringSink errors;
  Log log(errors, "test");
  log.configure({.level = LogLevel::warning});
  Progress progress;
  Replayed result;
  store.opened.clear();
  try {
    Workers workers(options.resources);
    result.summary = singerlake::replay({other, options, workers, log, progress, {}}, state,
                                        dead_letter.get(), output);
  } catch (const Error& error) {
    result.error = error;
  }
  result.output = std::move(output.text);
  result.log = std::move(errors.text);
  return result;
}

Replayed TestLake::sync() {
  Replayed result = replay();
  if (!result.lines("STATE").empty()) state = result.last_state();
  return result;
}

}  // namespace singerlake::testing
