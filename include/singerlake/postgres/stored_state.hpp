#pragma once

#include <string>

#include "singerlake/postgres/connection.hpp"
#include "singerlake/postgres/options.hpp"
#include "singerlake/postgres/table.hpp"

namespace singerlake::postgres {

// The state of one state_id, in a table beside the data. target-postgres-bulk(1) describes that
// table. Users rely on what it holds, so its columns must not change.
class StoredState {
 public:
  // The arguments must outlive this.
  StoredState(Connection& connection, const LoadOptions& options);

  // Returns the state that was last committed, or "{}". It waits for a commit that is under way,
  // such as that of a target which has just been killed.
  std::string read();
  // Takes the state_id over, so that a target which is still running with it can commit no more.
  void claim();
  // Stores the state in the open transaction. Throws if another target has claimed the state_id.
  void write(const std::string& state);

  const TableName& table() const { return table_; }

 private:
  bool has_table();

  Connection& connection_;
  const std::string& id_;
  TableName table_;
  std::string run_id_;
};

}  // namespace singerlake::postgres
