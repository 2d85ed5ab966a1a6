#pragma once

#include <map>
#include <string>
#include <vector>

#include "singerlake/inspect/findings.hpp"
#include "singerlake/inspect/schema_history.hpp"
#include "singerlake/replay/lake_session.hpp"
#include "singerlake/singer/record_validator.hpp"

namespace singerlake {

// The validators that one worker has made so far.
using Validators = std::map<const SchemaMessage*, RecordValidator>;

// Finds all that is wrong with the lines of one chunk.
class ChunkChecker : public ChunkVisitor {
 public:
  // With null `validators`, records are not validated. The arguments must outlive the checker.
  ChunkChecker(const Listing& listing, const Chunk& chunk, const ReplayOptions& options,
               Validators* validators)
      : listing_(listing), chunk_(chunk), options_(options), validators_(validators) {}

  void start_over() override;
  void on_schema(const SchemaMessage& version) override;
  void on_message(const TimedMessage& message) override;
  bool on_bad_line(const Place& place, const Error& cause, MessageReader& reader) override;

  Findings findings;
  Sightings sightings;
  std::uint64_t records = 0;

 private:
  // What holds for all messages with one label.
  struct Rules {
    bool is_selected = false;
    bool is_misfiled = false;
    const StreamRenames* renames = nullptr;
    // The top-level properties that a target makes bigints. Worked out when first needed.
    std::optional<std::vector<std::string>> integers;
  };

  Rules& rules_for(const Label& label);
  bool is_misfiled(const std::string& stream) const;
  void check_record(const TimedMessage& message, RecordLine line, Rules& rules);
  void check_hazards(const TimedMessage& message, RecordLine line);
  void note(Finding finding, const TimedMessage& message, std::string_view detail = {},
            const std::string& likeness = {});

  const Listing& listing_;
  const Chunk& chunk_;
  const ReplayOptions& options_;
  Validators* validators_;
  const Stream* first_stream_ = nullptr;
  std::map<const Label*, Rules> rules_;
  std::string renamed_;
  std::vector<std::string_view> values_;
};

}  // namespace singerlake
