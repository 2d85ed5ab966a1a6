#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/bytes.hpp"

namespace singerlake {

// A file that no reader sees yet. If it is never published, it leaves nothing behind.
class Draft : public ByteSink {
 public:
  // Makes it appear, whole and durable, under `name` in its folder. If that name is taken, this
  // returns false and changes nothing, and another may be tried.
  virtual bool publish_as(const std::string& name) = 0;
};

// The writing side of a Store. It only ever adds files, so any number of processes may write to
// one lake; within a process it is for one thread. A `folder` is a key that ends in '/'.
// Errors name the place.
class WritableStore {
 public:
  virtual ~WritableStore() = default;

  virtual std::string location(std::string_view key) const = 0;
  // Throws now what the first write would throw, which may be hours of extraction away.
  virtual void check_writable(const std::string& folder) = 0;
  // Empty if there is no such folder.
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;
  virtual bool contains_any(const std::string& folder, const std::vector<std::string>& names) = 0;
  // Returns the number N, `least` or above, to try for a file named "<stem>-N.<extension>". Most
  // stores return `least`, and leave it to publish_as() to refuse a name that is taken. A store
  // that cannot refuse one must instead return a number that is above all those in use and that no
  // other writer will pick. check_writable() must have been called, since it may be what finds that
  // out.
  virtual std::uint64_t sequence_to_try(const std::string& /*folder*/, const std::string& /*stem*/,
                                        std::uint64_t least) {
    return least;
  }
  // The store must outlive the draft.
  virtual std::unique_ptr<Draft> draft_in(const std::string& folder) = 0;
};

}  // namespace singerlake
