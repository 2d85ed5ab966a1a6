#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "singerlake/base/error.hpp"
#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Collects lines and files that could not be used. It keeps the original bytes of each, with its
// place and the reason.
class Rejects {
 public:
  explicit Rejects(SpillSpace& space) : originals_(space), reasons_(space) {}

  // `original` must write the rejected line, or the whole rejected file, to the sink that it is
  // given.
  void add(const Place& place, std::string_view reason,
           const std::function<void(ByteSink&)>& original);
  void add(const Rejects& later);

  std::uint64_t count() const { return count_; }
  void for_each(const std::function<void(const Place&, const std::string& reason)>& visit) const;

  // Writes the original bytes to <time>-<id>.rejected, and one JSON object for each entry to
  // <time>-<id>.jsonl.
  void publish(WritableStore& store, const std::string& folder) const;

 private:
  void append_original(const std::function<void(ByteSink&)>& original);

  SpillBuffer originals_;
  SpillBuffer reasons_;
  std::uint64_t count_ = 0;
  bool lacks_newline_ = false;
};

}  // namespace singerlake
