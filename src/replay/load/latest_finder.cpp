#include "singerlake/replay/load/latest_finder.hpp"

#include <cstring>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"

namespace singerlake {
namespace {

struct NotedRecord {
  LatestFinder::Spot spot;
  std::uint64_t key_size;  // The key follows.
};

}  // namespace

void LatestFinder::write(SpillBuffer& records, std::string_view key, Spot spot) {
  const NotedRecord head{spot, key.size()};
  records.write(std::string(reinterpret_cast<const char*>(&head), sizeof head).append(key));
}

void LatestFinder::add(const SpillBuffer& records, std::span<const std::uint32_t> ranks) {
  CallingSink reader([&](std::string_view bytes) {
    for (NotedRecord head{}; !bytes.empty(); bytes.remove_prefix(sizeof head + head.key_size)) {
      std::memcpy(&head, bytes.data(), sizeof head);
      if (!ranks.empty()) head.spot.chunk_rank = ranks[head.spot.chunk_rank];
      add(bytes.substr(sizeof head, head.key_size), head.spot);
    }
  });
  records.copy_to(reader);
}

void LatestFinder::finish(const std::stop_token& stop) {
  table_.reset();
  for (auto& records : overflow_) {
    throw_if_stopped(stop);
    LatestFinder deeper(space_, table_budget_, supersede_);
    deeper.depth_ = depth_ + 1;
    deeper.add(*records, {});
    records.reset();
    deeper.finish(stop);
  }
}

void LatestFinder::add(std::string_view key, Spot spot) {
  // The bytes for a hash node, plus its share of all the bucket arrays allocated so far.
  constexpr std::size_t entry_size = 96;
  constexpr std::size_t fan_out = 128;
  if (const auto known = table_->latest.find(key); known != table_->latest.end()) {
    supersede_(std::min(known->second, spot));
    known->second = std::max(known->second, spot);
  } else if (table_->size <= table_budget_) {
    auto* const copy = static_cast<char*>(table_->memory.allocate(key.size(), 1));
    table_->latest.emplace(std::string_view(copy, key.copy(copy, key.size())), spot);
    table_->size += entry_size + key.size();
  } else {
    while (overflow_.size() < fan_out) overflow_.push_back(std::make_unique<SpillBuffer>(space_));
    write(*overflow_[digest_of(key, depth_) % fan_out], key, spot);
  }
}

}  // namespace singerlake
