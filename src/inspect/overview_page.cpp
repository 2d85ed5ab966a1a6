#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/duration.hpp"
#include "singerlake/inspect/overview.hpp"

namespace singerlake {
namespace {

using Ink = Page::Ink;

constexpr std::size_t name_end = 20;
constexpr std::size_t timeline_size = Page::width - name_end;

void print_table(const std::vector<StreamOverview>& streams, Page& page) {
  const auto row = [&](std::string_view name, const std::array<std::string, 5>& cells, Ink ink) {
    page.add("  ").add(name, ink).tab_to(name_end);
    page.add(fmt::format("{:>6} {:>10}  {:<16}  {:<16} {:>6}", cells[0], cells[1], cells[2],
                         cells[3], cells[4]),
             ink)
        .end_line();
  };
  row("STREAM", {"CHUNKS", "SIZE", "FIRST (UTC)", "LAST (UTC)", "DELAY"}, Ink::faint);
  for (const StreamOverview& stream : streams) {
    row(stream.name,
        {std::to_string(stream.chunks.size()), format_size(stream.bytes),
         to_minute(stream.range.first), to_minute(stream.range.last),
         format_duration(stream.median_delay)},
        Ink::plain);
  }
}

// Each chunk's bytes are spread evenly over the columns that its range touches.
std::array<double, timeline_size> volumes_of(const StreamOverview& stream, SecondRange span) {
  const std::int64_t length = span.last + 1 - span.first;
  const auto size = static_cast<std::int64_t>(timeline_size);
  std::array<double, timeline_size> volumes{};
  for (const ListedChunk* chunk : stream.chunks) {
    const SecondRange range = chunk->range.value_or(span);
    const std::int64_t first = (range.first - span.first) * size / length;
    const std::int64_t last = (((range.last + 1 - span.first) * size) - 1) / length;
    for (std::int64_t column = first; column <= last; ++column) {
      volumes.at(column) +=
          static_cast<double>(chunk->stat.size + 1) / static_cast<double>(last + 1 - first);
    }
  }
  return volumes;
}

void print_timeline(const std::vector<StreamOverview>& streams, Page& page) {
  using Bars = std::array<const char*, 9>;
  const Bars bars = page.has_unicode() ? Bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}
                                       : Bars{".", "_", ":", "-", "=", "+", "*", "%", "#"};
  SecondRange span = streams.front().range;
  for (const StreamOverview& stream : streams) span = span.joined_with(stream.range);

  const std::string end = to_minute(span.last);
  page.tab_to(name_end)
      .add(to_minute(span.first), Ink::faint)
      .tab_to(Page::width - end.size())
      .add(end, Ink::faint)
      .end_line();
  for (const StreamOverview& stream : streams) {
    const auto volumes = volumes_of(stream, span);
    const double greatest = std::ranges::max(volumes);
    page.add("  ").add(stream.name).tab_to(name_end);
    for (const double volume : volumes) {
      page.add(bars.at(static_cast<std::size_t>(std::ceil(volume / greatest * 8))),
               volume > 0 ? Ink::green : Ink::faint);
    }
    page.end_line();
  }
}

void print_chunks(const TapOverview& tap, Page& page) {
  std::optional<std::string_view> folder;
  for (const ListedChunk& chunk : tap.chunks) {
    const std::string_view file = chunk.file;
    const std::size_t name_start = file.rfind('/') + 1;
    if (folder != file.substr(0, name_start)) {
      folder = file.substr(0, name_start);
      page.end_line();
      if (name_start > 0) page.add("  ").add(file.substr(0, name_start), Ink::bold).end_line();
    }
    page.add("  ").add(chunk.is_read ? "read" : "skip", chunk.is_read ? Ink::green : Ink::yellow);
    page.add("  ").add(file.substr(name_start)).end_line();
    page.tab_to(8).wrap(format_size(chunk.stat.size) + "; " + chunk.reason, Ink::faint);
  }
}

}  // namespace

void print(const std::vector<TapOverview>& taps, bool with_chunks, Page& page) {
  bool has_delays = false;
  for (const TapOverview& tap : taps) {
    if (&tap != taps.data()) page.end_line();
    const std::vector<StreamOverview> streams = tap.streams();
    std::uint64_t bytes = 0;
    for (const ListedChunk& chunk : tap.chunks) bytes += chunk.is_read ? chunk.stat.size : 0;
    if (!tap.tap_id.empty()) page.add(tap.tap_id, Ink::bold).add(": ");
    page.wrap(
        fmt::format("{}, {}, {}", counted(streams.size(), "stream"),
                    counted(std::ranges::count(tap.chunks, true, &ListedChunk::is_read), "chunk"),
                    format_size(bytes)));
    if (!streams.empty()) {
      page.end_line();
      print_table(streams, page);
      page.end_line();
      print_timeline(streams, page);
    }
    if (with_chunks) print_chunks(tap, page);
    has_delays |= !streams.empty();
  }
  if (!has_delays) return;
  page.end_line();
  page.wrap(
      "DELAY is how long the writer took to store a chunk. To see how far a consumer is behind, "
      "run singerlake status with its state.",
      Ink::faint);
}

}  // namespace singerlake
