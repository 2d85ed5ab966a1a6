#include "singerlake/maintain/command_steps.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {

ReplayOptions options_for_maintenance(const ReplayOptions& given) {
  ReplayOptions options{
      .scope = {.tap_id = given.scope.tap_id,
                .streams = {given.scope.streams.patterns},
                .time_zone = given.scope.time_zone,
                .max_errors = std::nullopt},
      .transform = {.renames = given.transform.renames, .keys = given.transform.keys},
      .resources = given.resources};
  std::ranges::copy_if(given.property_settings, std::back_inserter(options.property_settings),
                       [](const PropertySetting& setting) { return setting.name == "keys"; });
  return options;
}

MaintenanceReport maintain_taps(const MaintenanceContext& context, const ReplayOptions& options,
                                const std::function<void(Snapshot&, Rewriter&)>& maintain,
                                const State& state) {
  const auto& [store, given, workers, log, progress, stop] = context.lake;
  MaintenanceReport report{.is_applied = context.applies};
  const auto maintain_tap = [&](Snapshot& lake) {
    Rewriter rewriter(context, lake, report);
    maintain(lake, rewriter);
    rewriter.report_skipped_files();
  };
  try {
    for_each_tap({store, options, workers, log, progress, stop}, maintain_tap, {}, state);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::io || !context.applies) throw;
    throw error.with_remedy(
        "Nothing is lost. The same command finishes the job, once no other maintenance is running");
  }
  return report;
}

void require_constant_keys(std::span<const SchemaMessage* const> versions) {
  std::map<const Stream*, const SchemaMessage*> firsts;
  for (const SchemaMessage* version : versions) {
    const auto& keys = firsts.emplace(version->stream, version).first->second->keys;
    if (std::ranges::is_permutation(keys, version->keys)) continue;
    throw Error(
        ErrorKind::usage,
        fmt::format("stream '{}' changes its key, between [{}] and [{}], so it is unclear "
                    "which records belong to one row",
                    version->stream->name, list_for_people(keys), list_for_people(version->keys)))
        .with_remedy(R"(Give all versions one key, as in --keys '{"orders": ["id"]}')");
  }
}

}  // namespace singerlake
