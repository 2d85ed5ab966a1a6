#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "singerlake/ingest/ingest.hpp"

#include "support/fake_disk.hpp"
#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

using Files = std::map<std::string, std::string>;

struct Ingested {
  Strings states;
  std::string log;
  std::string error = "no error";
};

// The target, writing to a fake disk.
struct TestTarget {
  TestTarget();

  // The input arrives `read_size` bytes at a time.
  Ingested run_on_text(const std::string& text, std::size_t read_size = 100'000) const;
  Ingested run(const Strings& lines) const { return run_on_text(joined(lines)); }

  Files files() const { return disk->files("/lake/"); }
  Strings keys() const;
  Replayed replay() const { return replay(files()); }
  // As written, and with every ACTIVATE_VERSION.
  static Replayed replay(const Files& files);

  std::shared_ptr<FakeDisk> disk = std::make_shared<FakeDisk>();
  IngestOptions options;
};

std::string state_line(std::size_t number);

}  // namespace singerlake::testing
