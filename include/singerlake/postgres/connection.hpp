#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/error.hpp"
#include "singerlake/base/log.hpp"
#include "singerlake/columns/utc_offsets.hpp"
#include "singerlake/postgres/connection_options.hpp"

struct pg_conn;

namespace singerlake::postgres {

// An error that the server reported. The transaction is aborted, up to its last savepoint.
class ServerError : public Error {
 public:
  ServerError(const std::string& message, std::string_view sqlstate)
      : Error(ErrorKind::io, message) {
    sqlstate.copy(sqlstate_.data(), sqlstate_.size());
  }

  std::string_view sqlstate() const { return {sqlstate_.data(), sqlstate_.size()}; }

 private:
  std::array<char, 5> sqlstate_{};
};

// The rows of a query, as text. NULL is empty.
using Rows = std::vector<std::vector<std::string>>;

// Makes a name safe to put into SQL.
std::string quoted(std::string_view identifier);

// One session. Every statement runs in a transaction, which begins when needed and ends only with
// commit(). So if the connection closes for any reason, the server rolls back. For one thread.
class Connection {
 public:
  // After `stop`, the server has ten seconds to answer. Then any wait throws ErrorKind::stopped.
  Connection(const ConnectionOptions& options, Log& log, std::stop_token stop);

  // Without parameters, `sql` may be several statements, and the last one gives the rows.
  Rows execute(const std::string& sql, const std::vector<std::string>& parameters = {});
  // One of the statements in `sql` is a COPY FROM STDIN, whose data are the `pieces`.
  void copy(const std::string& sql, std::span<const std::string_view> pieces);
  void commit();
  // Tells one transaction from the next.
  std::uint64_t transaction_number() const { return commits_; }

  // Asks the server for the session's time zone, since only the server knows what a name such as
  // "localtime" means, and which version of the zone data is in force.
  UtcOffsets time_zone();

 private:
  void begin();
  Rows run(const std::string& sql, const std::vector<std::string>& parameters = {});
  Rows collect_results();
  void flush();
  void wait(short events);
  void check(int status) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::stop_token stop_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool is_in_transaction_ = false;
  std::uint64_t commits_ = 0;
};

}  // namespace singerlake::postgres
