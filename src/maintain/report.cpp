#include "singerlake/maintain/report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {
namespace {

constexpr const char* beyond_reach =
    "erase cannot reach the destinations that have loaded these records, backups and copies of the "
    "lake, dead letters, or the old versions of objects in a versioned bucket. It does not change "
    "rejected/, and searches that folder only if lake is the lake's root.";

Json amount_to_json(const Amount& amount) {
  return Json::object({{"chunks", Json::count(amount.chunks)},
                       {"bytes", Json::count(amount.bytes)},
                       {"records", Json::count(amount.records)}});
}

std::string describe(const Amount& amount) {
  return fmt::format("{}, {}, {}", counted(amount.chunks, "chunk"), format_size(amount.bytes),
                     counted(amount.records, "record"));
}

void print_stream(const StreamReport& stream, Page& page) {
  using enum Page::Ink;
  const auto row = [&](std::string_view label, const std::string& text) {
    page.add("  ").add(label, faint).tab_to(13).wrap(text);
  };
  page.add(stream.tap_id.empty() ? "" : stream.tap_id + " / ").add(stream.stream, bold).end_line();
  if (stream.before.chunks > 0) {
    row("before", describe(stream.before));
    row("after", describe(stream.after));
    if (stream.before.records > stream.after.records)
      row("removes", counted(stream.before.records - stream.after.records, "record"));
  }
  row("untouched", counted(stream.untouched_chunks, "chunk"));
  if (stream.leftover_files > 0)
    row("cleaned", counted(stream.leftover_files, "file") + " of an unfinished run");
}

}  // namespace

Json to_json(const MaintenanceReport& report) {
  Json streams = Json::array();
  for (const StreamReport& each : report.streams) {
    streams.items().push_back(
        Json::object({{"tap_id", name_to_json(each.tap_id)},
                      {"stream", Json::string(each.stream)},
                      {"before", amount_to_json(each.before)},
                      {"after", amount_to_json(each.after)},
                      {"untouched_chunks", Json::count(each.untouched_chunks)},
                      {"leftover_files", Json::count(each.leftover_files)}}));
  }
  Json skipped = Json::array();
  for (const auto& [file, reason] : report.skipped) {
    skipped.items().push_back(
        Json::object({{"file", Json::string(file)}, {"reason", Json::string(reason)}}));
  }
  Json result = versioned({{"applied", Json::boolean(report.is_applied)},
                           {"streams", std::move(streams)},
                           {"skipped", std::move(skipped)}});
  if (report.files_with_value) {
    result.set("files_with_value", Json::strings(*report.files_with_value));
    result.set("beyond_reach", Json::string(beyond_reach));
  }
  return result;
}

void print(const MaintenanceReport& report, Page& page) {
  using enum Page::Ink;
  for (const StreamReport& stream : report.streams) print_stream(stream, page);
  page.end_line();
  for (const auto& [file, reason] : report.skipped) {
    page.add("Left alone: ", red).add(file).end_line();
    page.add("  ").wrap(reason);
  }
  if (report.files_with_value) {
    for (const std::string& file : *report.files_with_value)
      page.add("May still hold a value: ", yellow).add(file).end_line();
    page.wrap(beyond_reach);
  }
  const bool has_work = std::ranges::any_of(report.streams, [](const StreamReport& stream) {
    return stream.before.chunks + stream.leftover_files > 0;
  });
  if (!has_work) {
    page.wrap("There is nothing to change.");
  } else if (report.is_applied) {
    page.wrap("The lake has been changed.", green);
  } else {
    page.wrap("This was a dry run. Add --apply to change the lake.", yellow);
  }
}

}  // namespace singerlake
