#include "singerlake/postgres/connection_options.hpp"

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake::postgres {

// libpq's own parser is not used, since it refuses passwords that SQLAlchemy accepts, such as one
// with a slash, and then quotes them in its error.
void ConnectionOptions::set_url(std::string_view url) {
  static const RE2 grammar(
      R"(postgres(?:ql)?(?:\+\w+)?://(?:([^:/]*)(?::([^@]*))?@)?)"  // The user and the password.
      R"((?:\[([^/?@]+)\]|([^/:?@]*))(?::(\d*))?)"                  // The host and the port.
      R"((?:/([^?@]*))?(?:\?(.*))?)");                              // The database and the query.
  std::string user;
  std::string password;
  std::string ipv6_host;
  std::string host;
  std::string port;
  std::string database;
  std::string query;
  if (!RE2::FullMatch(std::string(trimmed(url)), grammar, &user, &password, &ipv6_host, &host,
                      &port, &database, &query)) {
    throw Error(ErrorKind::usage,
                "sqlalchemy_url must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE")
        .with_remedy("Write an @ in the password as %40");
  }
  set("user", percent_decode(user));
  set("password", percent_decode(password));
  set("host", percent_decode(ipv6_host + host));
  set("port", port);
  set("dbname", percent_decode(database));
  std::ranges::replace(query, '+', ' ');
  for (const std::string_view pair : split(query, '&')) {
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos)
      set(percent_decode(pair.substr(0, equals)), percent_decode(pair.substr(equals + 1)));
  }
}

void ConnectionOptions::set_certificate(const std::string& keyword,
                                        const std::string& path_or_text) {
  if (path_or_text.find("-----BEGIN") == std::string::npos)
    return set(keyword, expand_home(path_or_text));
  const Descriptor& file = files_.emplace_back(::memfd_create(keyword.c_str(), MFD_CLOEXEC));
  // libpq refuses a key that others may read.
  if (!file || ::fchmod(file.get(), S_IRUSR | S_IWUSR) != 0)
    throw system_failure("cannot keep " + keyword + " in memory", errno);
  DescriptorSink(file.get(), keyword).write(path_or_text);
  set(keyword, fmt::format("/proc/self/fd/{}", file.get()));
}

}  // namespace singerlake::postgres
