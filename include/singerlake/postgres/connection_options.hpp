#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/file.hpp"

namespace singerlake::postgres {

// libpq's connection keywords. For any that is missing, libpq reads its own variables and files.
class ConnectionOptions {
 public:
  // An empty value sets nothing.
  void set(const std::string& keyword, const std::string& value) {
    if (!value.empty()) keywords_[keyword] = value;
  }
  // Takes a URL as SQLAlchemy reads it. Throws ErrorKind::usage, and never quotes the URL.
  void set_url(std::string_view url);
  // Takes the path of a certificate or a key, or its PEM text.
  void set_certificate(const std::string& keyword, const std::string& path_or_text);

  const std::map<std::string, std::string>& keywords() const { return keywords_; }

 private:
  std::map<std::string, std::string> keywords_;
  std::vector<Descriptor> files_;  // libpq reads only files, so PEM text gets one in memory.
};

}  // namespace singerlake::postgres
