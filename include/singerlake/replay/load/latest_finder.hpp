#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <memory_resource>
#include <span>
#include <stop_token>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "singerlake/base/spill_buffer.hpp"

namespace singerlake {

// Finds the records that are superseded by a later record with the same key. It uses bounded
// memory, and is not thread-safe.
//
// A hash table holds the latest record for as many keys as fit. Records with other keys are
// partitioned by hash into spill buffers, and finish() then processes each buffer in the same way.
class LatestFinder {
 public:
  // Where a record stands in its stream's order.
  struct Spot {
    std::int64_t seconds;
    std::int32_t nanoseconds;
    std::uint32_t chunk_rank;
    std::uint64_t line_number;

    friend auto operator<=>(const Spot&, const Spot&) = default;
  };
  using Supersede = std::function<void(const Spot&)>;

  // `space` must outlive the finder.
  LatestFinder(SpillSpace& space, std::size_t table_budget, Supersede supersede)
      : space_(space), table_budget_(table_budget), supersede_(std::move(supersede)) {}

  // Appends a record's key and place to `records`, in the format that add() reads.
  static void write(SpillBuffer& records, std::string_view key, Spot spot);
  // Unless `ranks` is empty, the rank that was written with each record is an index into it.
  void add(const SpillBuffer& records, std::span<const std::uint32_t> ranks);
  // When this returns, `supersede` has been called once for every record but the last of each key.
  void finish(const std::stop_token& stop);

 private:
  struct Table {
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::unordered_map<std::string_view, Spot> latest{&memory};
    std::size_t size = 0;
  };

  void add(std::string_view key, Spot spot);

  SpillSpace& space_;
  std::size_t table_budget_;
  Supersede supersede_;
  std::uint64_t depth_ = 0;
  std::unique_ptr<Table> table_ = std::make_unique<Table>();
  std::vector<std::unique_ptr<SpillBuffer>> overflow_;
};

}  // namespace singerlake
