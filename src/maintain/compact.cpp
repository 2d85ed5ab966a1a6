#include <algorithm>
#include <chrono>
#include <set>

#include "singerlake/base/size.hpp"
#include "singerlake/maintain/command_steps.hpp"
#include "singerlake/maintain/maintain.hpp"

namespace singerlake {
namespace {

// Committing after this many plain bytes limits the work that a killed run loses, and the space
// that old and new chunks take together.
constexpr std::uint64_t size_of_commit = 2 * gibibyte;

class Compactor {
 public:
  Compactor(const CompactOptions& options, Rewriter& rewriter)
      : options_(options), rewriter_(rewriter) {}

  void run() {
    rewriter_.examine(
        [this](const StreamFiles& stream, const StoredFile& file) {
          const std::size_t index = &file - stream.files.data();
          return (index > 0 && share_a_span(stream.files[index - 1], file)) ||
                 (index + 1 < stream.files.size() && share_a_span(file, stream.files[index + 1]));
        },
        {});
    std::vector<std::vector<Rewriter::Group>> groups;
    for (const StreamFiles& stream : rewriter_.streams()) {
      for (const Rewriter::Group& group : groups.emplace_back(groups_of(stream)))
        rewriter_.add_to_progress_total(group);
    }
    for (std::size_t i = 0; i < groups.size(); ++i) rewrite(rewriter_.streams()[i], groups[i]);
  }

 private:
  bool share_a_span(const StoredFile& a, const StoredFile& b) const {
    const SecondRange both = a.range.joined_with(b.range);
    return both.last <= span_around(both.first, options_.span).last &&
           options_.window.contains(both.earliest()) && options_.window.contains(both.latest());
  }

  std::vector<Rewriter::Group> groups_of(const StreamFiles& stream) const {
    std::vector<Rewriter::Group> groups;
    const StoredFile* previous = nullptr;
    std::uint64_t size = 0;
    for (const StoredFile& file : stream.files) {
      const StoredFile* before = std::exchange(previous, file.examined ? &file : nullptr);
      if (!file.examined) continue;
      const Examination& found = file.found();
      if (before == nullptr || !share_a_span(*before, file) ||
          before->found().schema->identity != found.schema->identity ||
          size + found.kept_size > options_.max_chunk_size) {
        groups.emplace_back();
        size = found.schema->line.size() + 1;
      }
      groups.back().push_back(&file);
      size += found.kept_size;
    }
    std::erase_if(groups, [](const Rewriter::Group& group) { return group.size() == 1; });
    return groups;
  }

  void rewrite(const StreamFiles& stream, std::span<const Rewriter::Group> groups) {
    while (!groups.empty()) {
      std::size_t count = 0;
      for (std::uint64_t size = 0; count < groups.size() && size < size_of_commit; ++count) {
        for (const StoredFile* file : groups[count]) size += file->found().kept_size;
      }
      rewriter_.rewrite(stream, groups.first(count), options_.codec);
      groups = groups.subspan(count);
    }
  }

  const CompactOptions& options_;
  Rewriter& rewriter_;
};

}  // namespace

SecondRange span_around(std::int64_t second, Span span) {
  namespace chrono = std::chrono;
  const auto day = chrono::floor<chrono::days>(chrono::sys_seconds(chrono::seconds(second)));
  const chrono::year_month_day date(day);
  const chrono::year_month month = date.year() / date.month();
  const chrono::sys_seconds first = span == Span::day ? day : chrono::sys_days(month / 1);
  const chrono::sys_seconds next =
      (span == Span::day ? day : chrono::sys_days(month / chrono::last)) + chrono::days(1);
  return {first.time_since_epoch().count(), next.time_since_epoch().count() - 1};
}

MaintenanceReport compact(const MaintenanceContext& context, const CompactOptions& options) {
  // Two schemas must not count as one because renames or keys make them equal.
  ReplayOptions reading = options_for_maintenance(context.lake.options);
  reading.transform = {};
  return maintain_taps(context, reading, [&](Snapshot& /*lake*/, Rewriter& rewriter) {
    Compactor(options, rewriter).run();
  });
}

}  // namespace singerlake
