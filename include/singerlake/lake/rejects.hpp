#pragma once

#include <string>
#include <string_view>

#include "singerlake/base/error.hpp"
#include "singerlake/base/stash.hpp"
#include "singerlake/store/writable_store.hpp"

namespace singerlake {

// Lines that could not be used, in their original bytes, each with its place and the reason.
class Rejects {
 public:
  explicit Rejects(StashSpace& space) : lines_(space), reasons_(space) {}

  void add(const Place& place, std::string_view reason, const Stash& original);
  std::size_t size() const { return lines_.size() + reasons_.size(); }

  // Adds <time>-<id>.rejected, and beside it a .jsonl with one object for each of its lines.
  void publish(WritableStore& store, const std::string& folder) const;

 private:
  Stash lines_;
  Stash reasons_;
  bool lacks_newline_ = false;
};

}  // namespace singerlake
