#include "singerlake/inspect/planned_loads.hpp"

#include "singerlake/replay/emit/stream_schema.hpp"

namespace singerlake {

PlannedLoads::PlannedLoads(const std::vector<const SchemaMessage*>& planned,
                           const Transform& transform)
    : transform_(transform) {
  if (transform.schema_mode != SchemaMode::merged) return;
  std::map<const Stream*, std::vector<const SchemaMessage*>> by_stream;
  for (const SchemaMessage* version : planned) by_stream[version->stream].push_back(version);
  for (const auto& [stream, versions] : by_stream) make_check(versions);
}

const LoadCheck& PlannedLoads::check_for(const SchemaMessage& version) {
  const std::scoped_lock lock(mutex_);
  const auto known = by_version_.find(&version);
  return known != by_version_.end() ? *known->second : make_check({&version});
}

const LoadCheck& PlannedLoads::make_check(const std::vector<const SchemaMessage*>& versions) {
  // The log is discarded, because verify reports these problems as findings.
  CallingSink nowhere([](std::string_view /*bytes*/) {});
  Log silent(nowhere, "");
  StreamSchema schema(*versions.front()->stream, transform_, silent);
  for (const SchemaMessage* version : versions) schema.add_planned(*version);
  const LoadCheck& check = checks_.emplace_back(schema.planned_for(*versions.back()),
                                                transform_.keys_of(*versions.back()));
  for (const SchemaMessage* version : versions) by_version_.emplace(version, &check);
  return check;
}

}  // namespace singerlake
