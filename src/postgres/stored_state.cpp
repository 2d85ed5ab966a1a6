#include "singerlake/postgres/stored_state.hpp"

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake::postgres {

StoredState::StoredState(Connection& connection, const LoadOptions& options)
    : connection_(connection),
      id_(options.state_id),
      table_(table_for("_singerlake_state", options.schema, connection)),
      run_id_(to_hex(random_id())) {}

std::string StoredState::read() {
  if (!has_table()) return "{}";
  const Rows rows = connection_.execute(
      fmt::format("select state from {} where state_id = $1 for share", table_.in_sql()), {id_});
  return rows.empty() ? "{}" : rows.front().front();
}

// The state is text, since jsonb would respell it, and refuses some JSON.
void StoredState::claim() {
  if (!has_table()) {
    create_table(connection_, table_,
                 "state_id text primary key, state text not null default '{}', run_id text, "
                 "updated_at timestamptz");
  }
  connection_.execute(fmt::format("insert into {} (state_id, run_id) values ($1, $2) on conflict "
                                  "(state_id) do update set run_id = $2",
                                  table_.in_sql()),
                      {id_, run_id_});
  connection_.commit();
}

void StoredState::write(const std::string& state) {
  const std::string sql = fmt::format(
      "update {} set state = $3, updated_at = clock_timestamp() where state_id = $1 and run_id = "
      "$2 returning 1",
      table_.in_sql());
  if (!connection_.execute(sql, {id_, run_id_, state}).empty()) return;
  throw Error(
      ErrorKind::rejected,
      fmt::format("another target has started with the state_id '{}', so this one commits no more",
                  id_))
      .with_remedy("Give each pipeline its own state_id, and set none under singerlake-backfill");
}

bool StoredState::has_table() {
  return !connection_
              .execute("select 1 from pg_tables where schemaname = $1 and tablename = $2",
                       {table_.schema, table_.table})
              .empty();
}

}  // namespace singerlake::postgres
