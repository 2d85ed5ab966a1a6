#pragma once

#include <map>
#include <string>
#include <vector>

#include "singerlake/inspect/findings.hpp"
#include "singerlake/inspect/planned_loads.hpp"
#include "singerlake/inspect/schema_history.hpp"
#include "singerlake/inspect/validator_cache.hpp"
#include "singerlake/replay/load/record_transform.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Finds the faults and warnings in the lines of one chunk.
class ChunkChecker : public ChunkVisitor {
 public:
  // If `validators` is null, records are not validated against the schemas that they were stored
  // under. The arguments must outlive the checker.
  ChunkChecker(const Snapshot& lake, const Chunk& chunk, PlannedLoads& loads,
               ValidatorCache* validators)
      : lake_(lake),
        listing_(lake.listing),
        chunk_(chunk),
        loads_(loads),
        validators_(validators),
        transform_(lake.transform, chunk, {}),
        to_own_schema_(lake.transform, chunk, {}) {}

  void start_over() override;
  void on_schema(const SchemaMessage& version) override;
  void on_message(const TimedMessage& message) override;
  void on_bad_line(const Place& place, const Error& cause, MessageReader& reader) override;

  // Call this after the last line.
  bool fits_history() const;

  Findings findings;
  Sightings sightings;
  std::uint64_t records = 0;

 private:
  // The checks that are worked out once for all messages with the same header.
  struct Rules {
    bool is_selected = false;
    bool is_misfiled = false;
    bool has_unfit_version = false;
    std::optional<LoadCheck::RecordChecker> load;  // Only records have one.
  };

  Rules& rules_for(const MessageHeader& header);
  bool is_misfiled(const std::string& stream) const;
  void check_record(const TimedMessage& message, LoadCheck::RecordChecker& load);
  bool check_against_own_schema(const TimedMessage& message);
  void check_hazards(const TimedMessage& message, RecordLine line);
  void note(Finding finding, const TimedMessage& message, std::string_view detail = {},
            const std::string& property = {}, const Json& settings = {});

  const Snapshot& lake_;
  const Listing& listing_;
  const Chunk& chunk_;
  PlannedLoads& loads_;
  ValidatorCache* validators_;
  RecordTransform transform_;
  RecordTransform to_own_schema_;
  const Stream* first_stream_ = nullptr;
  std::map<const MessageHeader*, Rules> rules_;
  std::vector<LoadProblem> problems_;
  MessageDigest digest_;  // These two are kept only for a rewritten chunk.
  std::uint64_t last_line_ = 1;
};

}  // namespace singerlake
