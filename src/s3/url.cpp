#include "singerlake/s3/url.hpp"

#include <memory>
#include <new>

#include <arpa/inet.h>

#include "singerlake/base/text.hpp"
#include "singerlake/s3/libcurl.hpp"

namespace singerlake {

std::optional<HttpUrl> HttpUrl::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(libcurl().url(),
                                                                   libcurl().url_cleanup);
  if (!parsed) throw std::bad_alloc();
  if (libcurl().url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_PATH_AS_IS) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    libcurl().url_get(parsed.get(), which, &value, 0);
    const std::unique_ptr<char, decltype(&curl_free)> owned(value, libcurl().free);
    return std::string(owned ? owned.get() : "");
  };
  HttpUrl url{part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT),
              part(CURLUPART_PATH)};
  if (!is_one_of(url.scheme, {"http", "https"})) return std::nullopt;
  if (const std::string zone = part(CURLUPART_ZONEID); !zone.empty()) {
    url.host.insert(url.host.size() - 1, "%25" + zone);
  }
  for (const CURLUPart extra :
       {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY, CURLUPART_FRAGMENT}) {
    url.has_extras |= !part(extra).empty();
  }
  return url;
}

bool HttpUrl::has_ip_address() const {
  in_addr ignored{};
  return host.starts_with('[') || ::inet_pton(AF_INET, host.c_str(), &ignored) == 1;
}

bool HttpUrl::is_loopback() const {
  return is_one_of(host, {"localhost", "[::1]"}) || (has_ip_address() && host.starts_with("127."));
}

}  // namespace singerlake
