#pragma once

#include <string>
#include <vector>

#include "singerlake/lake/chunk.hpp"

#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

// A lake with overlaps, ties, unsorted chunks, lying names and mixed codecs, and a model that
// knows its right replay by sorting all records.
class RandomLake : public TestLake {
 public:
  struct Record {
    Instant ordering_time;
    std::string stream;
    ChunkOrder chunk;
    std::size_t line_number = 0;
    Instant time;
    std::string line;
    std::string key;
    std::optional<SecondRange> named_range;

    auto key_of_order() const { return std::tie(ordering_time, stream, chunk, line_number); }
  };

  // `time_scale` stretches the lake, whose chunks otherwise start within half a minute.
  explicit RandomLake(Chance& chance, std::int64_t time_scale = 1)
      : chance_(chance), time_scale_(time_scale) {}

  // Returns the chunk's key.
  std::string add_random_chunk(int earliest_second = 0);
  // Adds one file of several streams, as `some-tap > file` leaves it. Its first records have no
  // time, so the reader starts over when it meets one that has.
  void add_random_saved_output();
  void remove_chunk(const std::string& key);
  Instant random_time();
  void choose_random_resources();

  // The records that the options select, in order.
  std::vector<Record> model() const;
  bool may_open(const std::string& key) const;

  bool names_may_lie = true;

 private:
  bool may_open_chunk_of(const Record& record) const;
  bool selects(const std::string& stream) const;

  Chance& chance_;
  std::int64_t time_scale_;
  std::vector<Record> records_;
  std::int64_t next_id_ = 0;
};

Strings lines_of(const std::vector<RandomLake::Record>& records);

}  // namespace singerlake::testing
