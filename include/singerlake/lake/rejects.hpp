#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "singerlake/base/error.hpp"
#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Input that could not be used, in its original bytes, each piece with its place and the reason.
class Rejects {
 public:
  explicit Rejects(SpillSpace& space) : originals_(space), reasons_(space) {}

  // `original` writes a line, or a whole file.
  void add(const Place& place, std::string_view reason,
           const std::function<void(ByteSink&)>& original);
  void add(const Rejects& later);

  std::uint64_t count() const { return count_; }
  void for_each(const std::function<void(const Place&, const std::string& reason)>& visit) const;

  // Adds <time>-<id>.rejected, and beside it a .jsonl with one object for each piece.
  void publish(WritableStore& store, const std::string& folder) const;

 private:
  void append_original(const std::function<void(ByteSink&)>& original);

  SpillBuffer originals_;
  SpillBuffer reasons_;
  std::uint64_t count_ = 0;
  bool lacks_newline_ = false;
};

}  // namespace singerlake
