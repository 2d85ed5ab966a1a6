#pragma once

#include <functional>
#include <string>

#include "singerlake/maintain/maintain.hpp"

#include "support/test_target.hpp"

namespace singerlake::testing {

// The lake on a fake disk, for reading. A listing sees the changes that happen while it runs.
class DiskStore : public Store {
 public:
  explicit DiskStore(const FakeDisk& disk) : disk_(disk) {}

  std::string root() const override { return "/lake"; }
  bool is_single_file() const override { return false; }
  std::string location(std::string_view key) const override { return "/lake/" + std::string(key); }
  void list(const Visit& visit) const override;
  FileStat stat(const std::string& key) const override { return find(key).stat; }
  std::unique_ptr<ByteSource> open(const std::string& key, const FileStat& expected) const override;

  // Any thread may call this, before each step of a listing, and each stat() and open().
  std::function<void()> before_read = [] {};

 private:
  FakeDisk::Stored find(const std::string& key) const;

  const FakeDisk& disk_;
};

using Maintenance = std::function<MaintenanceReport(const MaintenanceContext&)>;

Maintenance compacting(CompactOptions options = {.max_chunk_size = 1'000'000});
Maintenance expiring(ExpireOptions options);
Maintenance erasing(const std::string& where);

struct Maintained {
  MaintenanceReport report;
  std::string log;
  std::string error = "no error";
};

// A lake on a fake disk, with the real target as its writer.
struct MaintainedLake : TestTarget {
  Maintained maintain(const Maintenance& command, bool applies = true) const;
  // `consumer` gives the options and the state.
  Replayed replay_for(const TestLake& consumer) const {
    return consumer.replay_from(DiskStore(*disk));
  }
  Strings records(const State& state = {}) const;
  // The files of all streams, without hidden ones and histories.
  Strings chunk_keys() const;
  // Returns the kinds of findings that `singerlake verify` reports, each followed by a space.
  std::string findings() const;
  MaintainedLake on(std::shared_ptr<FakeDisk> other) const;
};

}  // namespace singerlake::testing
