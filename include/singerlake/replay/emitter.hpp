#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/activation_guard.hpp"
#include "singerlake/replay/output.hpp"
#include "singerlake/replay/plan.hpp"
#include "singerlake/replay/stream_schema.hpp"

namespace singerlake {

// Speaks the Singer protocol: it is given lines in their final order, and adds or withholds the
// messages around them.
class Emitter {
 public:
  // The arguments must outlive the emitter.
  Emitter(const Plan& plan, const ReplayOptions& options, const StreamFilter& filter,
          Output& output, Log& log);

  void on_chunk_opened(const ChunkContents& contents);
  // `lines` are `count` messages with the same label.
  void send(const Label& label, std::string_view lines, std::size_t count);
  // Gives streams that had no record their SCHEMA, so that targets create their tables.
  void finish();

  std::uint64_t record_count() const { return record_count_; }
  std::map<std::string, std::uint64_t> records_by_stream() const;

 private:
  struct StreamState {
    const Stream& stream;
    StreamSchema schema;
    ActivationGuard activations;
    const Label* last_label = nullptr;
    std::set<std::string> warned_of_versions;
    std::uint64_t records = 0;
  };

  StreamState& state_of(const Stream& stream);
  void send_schema(StreamState& state, const SchemaMessage& version);
  bool prepare_activation(StreamState& state, const Label& label);

  const Plan& plan_;
  const ReplayOptions& options_;
  Output& output_;
  Log& log_;
  std::vector<std::unique_ptr<StreamState>> by_index_;
  std::map<std::string_view, StreamState*> by_name_;
  std::uint64_t record_count_ = 0;
};

}  // namespace singerlake
