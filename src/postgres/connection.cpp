#include "singerlake/postgres/connection.hpp"

#include <map>
#include <utility>

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake::postgres {
namespace {

// libpq's messages have line breaks and tabs.
std::string on_one_line(std::string_view text) {
  std::string line;
  for (const std::string_view part : split(text, '\n')) {
    if (!trimmed(part).empty()) line.append(line.empty() ? "" : " ").append(trimmed(part));
  }
  if (line.ends_with('.')) line.pop_back();
  return line;
}

Error lost_connection(std::string_view cause) {
  return Error(ErrorKind::io, "lost the connection to PostgreSQL: " + on_one_line(cause))
      .with_remedy(
          "Run again from the last state that was echoed, or with state_id, from --last-state");
}

[[noreturn]] void throw_error_in(const PGresult* result) {
  const auto field = [&](unsigned char code) {
    const char* text = PQresultErrorField(result, code);
    return on_one_line(first_bytes(text != nullptr ? text : "", 500));
  };
  const std::string sqlstate = field(PG_DIAG_SQLSTATE);
  if (sqlstate.empty() || field(PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR")
    throw lost_connection(PQresultErrorMessage(result));
  std::string message = "PostgreSQL says: " + field(PG_DIAG_MESSAGE_PRIMARY);
  for (const char code : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT}) {
    if (!field(code).empty()) message += ". " + field(code);
  }
  if (sqlstate == "40P01") message += ". Run again from the last state, with fewer targets at once";
  throw ServerError(message, sqlstate);
}

PGconn* connect(const ConnectionOptions& options) {
  // With the system's defaults, a dead network would go unnoticed for hours.
  std::map<std::string, std::string> keywords = options.keywords();
  keywords.insert({{"fallback_application_name", "target-postgres-bulk"},
                   {"connect_timeout", environment_variable("PGCONNECT_TIMEOUT").value_or("15")},
                   {"keepalives_idle", "30"},
                   {"keepalives_interval", "10"},
                   {"keepalives_count", "6"}});
  keywords["client_encoding"] = "UTF8";
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : keywords) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  return PQconnectdbParams(names.data(), values.data(), 0);
}

}  // namespace

std::string quoted(std::string_view identifier) {
  std::string text = "\"";
  for (const char c : identifier) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

Connection::Connection(const ConnectionOptions& options, Log& log, std::stop_token stop)
    : handle_(connect(options), PQfinish), stop_(std::move(stop)) {
  if (PQstatus(handle_.get()) != CONNECTION_OK) {
    throw_if_stopped(stop_);
    throw Error(ErrorKind::io,
                "cannot connect to PostgreSQL: " + on_one_line(PQerrorMessage(handle_.get())))
        .with_remedy(
            "Check host, port, user, password, database and the ssl settings, or sqlalchemy_url");
  }
  PQsetNoticeProcessor(
      handle_.get(),
      [](void* to, const char* notice) { static_cast<Log*>(to)->debug(on_one_line(notice)); },
      &log);
  check(PQsetnonblocking(handle_.get(), 1) == 0 ? 1 : 0);
}

Rows Connection::execute(const std::string& sql, const std::vector<std::string>& parameters) {
  begin();
  return run(sql, parameters);
}

void Connection::copy(const std::string& sql, std::span<const std::string_view> pieces) {
  constexpr std::size_t message_size = 64 * kibibyte;
  execute(sql);
  std::size_t unflushed = 0;
  for (const std::string_view piece : pieces) {
    for (std::size_t at = 0; at < piece.size(); at += message_size) {
      const std::string_view message = piece.substr(at, message_size);
      check(PQputCopyData(handle_.get(), message.data(), static_cast<int>(message.size())));
      unflushed += message.size();
      if (unflushed < message_size) continue;
      flush();  // Otherwise libpq would gather all of it in memory.
      unflushed = 0;
    }
  }
  check(PQputCopyEnd(handle_.get(), nullptr));
  collect_results();
}

void Connection::commit() {
  if (!std::exchange(is_in_transaction_, false)) return;
  try {
    run("commit");
  } catch (const ServerError& error) {
    throw error.at({"cannot commit"});
  }
  ++commits_;
}

// The settings are local to the transaction, so that a connection pooler may be in between.
// A STATE tells the runner that rows are safe, so a commit has to wait for the disk.
void Connection::begin() {
  if (std::exchange(is_in_transaction_, true)) return;
  run("begin isolation level read committed; set local jit = off;"
      "select set_config('synchronous_commit', 'local', true) where "
      "current_setting('synchronous_commit') = 'off'");
}

UtcOffsets Connection::time_zone() {
  const char* name = PQparameterStatus(handle_.get(), "TimeZone");
  if (name != nullptr && is_one_of(name, {"UTC", "Etc/UTC", "GMT"})) return {};

  // This samples the offset every three days, which no zone changes twice in, and then bisects.
  const Rows rows =
      execute(R"(
      with recursive
        samples as (select t, date_part('timezone', to_timestamp(t)) as utc_offset
                    from generate_series($1::bigint, $2::bigint, 259200) t),
        pairs as (select *, lag(utc_offset) over (order by t) as before from samples),
        spans(low, high, before) as (
          select t - 259200, t, before from pairs where before is distinct from utc_offset
          union all
          select case when is_early then middle else low end,
                 case when is_early then high else middle end, before
          from spans, lateral (select low + (high - low) / 2 as middle) m,
               lateral (select date_part('timezone', to_timestamp(middle)) = before as is_early) e
          where high - low > 1)
      select high, date_part('timezone', to_timestamp(high))::int
      from spans where high - low = 1 order by high)",
              {std::to_string(UtcOffsets::first_time / microseconds_a_second),
               std::to_string((UtcOffsets::end_time / microseconds_a_second) + 259'200)});
  std::vector<UtcOffsets::Change> changes;
  for (const auto& row : rows)
    changes.push_back(
        {std::stoll(row[0]) * microseconds_a_second, std::stoll(row[1]) * microseconds_a_second});
  return UtcOffsets(std::move(changes));
}

Rows Connection::run(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  check(values.empty()
            ? PQsendQuery(handle_.get(), sql.c_str())
            : PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()),
                                nullptr, values.data(), nullptr, nullptr, 0));
  return collect_results();
}

// Reads on until the server is ready for the next statement, or for COPY data.
Rows Connection::collect_results() {
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
  flush();
  Result last(nullptr, PQclear);
  while (PQresultStatus(last.get()) != PGRES_COPY_IN) {
    while (PQisBusy(handle_.get()) != 0) wait(POLLIN);
    Result next(PQgetResult(handle_.get()), PQclear);
    if (!next) break;
    if (!last || PQresultStatus(last.get()) != PGRES_FATAL_ERROR) last = std::move(next);
  }
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) throw_error_in(last.get());

  Rows rows(PQntuples(last.get()));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int field = 0; field < PQnfields(last.get()); ++field)
      rows[row].emplace_back(PQgetvalue(last.get(), row, field));
  }
  return rows;
}

void Connection::flush() {
  for (int status = PQflush(handle_.get()); status != 0; status = PQflush(handle_.get())) {
    check(status);
    wait(POLLIN | POLLOUT);
  }
}

void Connection::wait(short events) {
  const auto now = std::chrono::steady_clock::now();
  if (stop_.stop_requested() && !deadline_) deadline_ = now + std::chrono::seconds(10);
  if (deadline_ && now > *deadline_) throw_if_stopped(stop_);
  pollfd socket{.fd = PQsocket(handle_.get()), .events = events, .revents = 0};
  ::poll(&socket, 1, 100);
  if (socket.revents != POLLOUT) check(PQconsumeInput(handle_.get()));
}

// libpq's functions return a positive number for success.
void Connection::check(int status) const {
  if (status <= 0) throw lost_connection(PQerrorMessage(handle_.get()));
}

}  // namespace singerlake::postgres
