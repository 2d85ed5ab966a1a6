#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/instant.hpp"

namespace singerlake {

struct FileFacts {
  std::uint64_t size = 0;
  Instant modified;

  friend bool operator==(const FileFacts&, const FileFacts&) = default;
};

// The files under one root, named by keys such as "raw/tap/users/a.singer".
// Safe to share between threads. Errors about one file give the cause; callers add the place.
class Store {
 public:
  virtual ~Store() = default;

  // The folder that keys start from, as an absolute path with '/' between its parts.
  virtual std::string root() const = 0;
  // Whether the user named one file, which then is all that list() gives.
  virtual bool is_single_file() const = 0;
  // What to call a file, or with an empty key the root, in a message to the user.
  virtual std::string location(std::string_view key) const = 0;

  // Calls `visit` for each file, in no set order. Hidden files and folders are left out.
  virtual void list(const std::function<void(std::string_view key)>& visit) const = 0;
  virtual FileFacts describe(const std::string& key) const = 0;
  // Throws if the file is no longer the one that `expected` describes.
  virtual std::unique_ptr<ByteSource> open(const std::string& key,
                                           const FileFacts& expected) const = 0;
};

}  // namespace singerlake
