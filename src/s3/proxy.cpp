#include "singerlake/s3/proxy.hpp"

#include <algorithm>

#include "singerlake/base/text.hpp"
#include "singerlake/s3/url.hpp"

namespace singerlake {
namespace {

// The lower-case variable wins even if it is empty. Otherwise any spelling counts.
std::string proxy_variable(const std::string& name, const Variables& variables) {
  if (variables.contains(name)) return variables.at(name);
  // In a CGI script, HTTP_PROXY holds a header that the remote client chose.
  if (name == "http_proxy" && variables.contains("REQUEST_METHOD")) return {};
  for (const auto& [other, value] : variables) {
    if (!value.empty() && equals_ignoring_case(other, name)) return value;
  }
  return {};
}

// An entry matches a host and its subdomains, with or without the port.
bool is_exempt(const HttpUrl& url, const std::string& no_proxy) {
  return std::ranges::any_of(split(no_proxy, ','), [&](std::string_view entry) {
    entry = trimmed(entry);
    while (entry.starts_with('.')) entry.remove_prefix(1);
    const std::string suffix = '.' + to_lower(entry);
    return !entry.empty() && (to_lower('.' + url.host).ends_with(suffix) ||
                              to_lower('.' + url.authority()).ends_with(suffix));
  });
}

}  // namespace

Proxy proxy_for(const std::string& request_url, const Variables& variables) {
  const auto url = HttpUrl::parse(request_url);
  const std::string no_proxy = proxy_variable("no_proxy", variables);
  if (!url || is_exempt(*url, no_proxy)) return {};
  const std::string proxy = first_set(
      {proxy_variable(url->scheme + "_proxy", variables), proxy_variable("all_proxy", variables)});
  return {proxy.starts_with("//") ? "http:" + proxy : proxy, no_proxy};
}

}  // namespace singerlake
