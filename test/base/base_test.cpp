#include <atomic>
#include <sstream>
#include <thread>

#include <sched.h>

#include "singerlake/base/hash.hpp"
#include "singerlake/base/log.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/temp_file.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/s3/subprocess.hpp"

#include "support/memory_store.hpp"
#include "support/temp_folder.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

TEST_CASE("an HMAC is right for keys and values on both sides of a block's size", "[base]") {
  // Python's hmac module gave these first halves.
  const auto [key_size, value_size, start] = GENERATE(table<std::size_t, std::size_t, std::string>(
      {{0, 0, "b613679a0814d9ec772f95d778c35fc5"},
       {1, 55, "95fb21aa1030366132f677473d1a40ae"},
       {63, 56, "09ae58c37056ac253db09d3b6790bf0f"},
       {64, 64, "30328a9732fe160fe84b120c4d136f9a"},
       {65, 1, "94fba6e01b7bbedac668549ffc357cd7"},
       {200, 300, "cb179fe73da08482130b00a28fc40d48"}}));
  Hmac hmac(std::string(key_size, 'k'));
  hmac.of("another value");
  CHECK(in_hex(hmac.of(std::string(value_size, 'v'))).substr(0, 32) == start);
}

TEST_CASE("sizes are bytes or have a unit", "[base]") {
  CHECK(parse_size("4096") == 4096U);
  CHECK(parse_size("64MiB") == 64U * 1024 * 1024);
  CHECK(parse_size("1GB") == 1'000'000'000U);
  CHECK(parse_size("1.5 kib") == 1536U);
  for (const char* bad : {"", "-1", "MiB", "1e3", "12 apples", "99999999999TB"}) {
    CHECK_FALSE(parse_size(bad));
  }
  CHECK(format_size(3 * mebibyte / 2) == "1.5 MiB");
}

TEST_CASE("text helpers", "[base]") {
  CHECK(counted(1, "chunk") == "1 chunk");
  CHECK(counted(1'234'567, "chunk") == "1,234,567 chunks");
  CHECK(nearest_word("startdate", Strings{"end_date", "start_date", "streams"}) == "start_date");
  CHECK(percent_decode("a%2Fb%20%zz%4") == "a/b %zz%4");
  CHECK(excerpt(std::string(59, 'a') + "\xC3\xA9z") == std::string(59, 'a') + "...");
}

TEST_CASE("every code point survives encoding", "[base]") {
  for (char32_t value = 0; value <= 0x10FFFF; value += value < 0x900 ? 1 : 251) {
    std::string text;
    append_code_point(text, value);
    const auto point = first_code_point(text).value_or(CodePoint{});
    REQUIRE((point.value == value && point.length == text.size()));
  }
  CHECK_FALSE(first_code_point("\xC0\x80"));
  CHECK_FALSE(first_code_point("\xE2\x82"));
}

TEST_CASE("the log escapes what could forge a line or steer a terminal", "[base]") {
  StringSink sink;
  Log log(sink, "tap");
  log.debug("hidden");
  log.warn("a\nb\x1b[2J\xFF caf\xC3\xA9");
  CHECK(sink.text.substr(20) == " WARNING a\\u000ab\\u001b[2J\\xff caf\xC3\xA9\n");
}

TEST_CASE("a status line stays below the messages", "[base]") {
  StringSink sink;
  Log log(sink, "tap");
  log.set_status("42%");
  log.info("hello");
  CHECK(sink.text.starts_with("\r\x1b[K42%\r\x1b[K"));
  CHECK(sink.text.ends_with("hello\n42%"));
}

TEST_CASE("the pool runs each index once, and reports the lowest failure", "[base]") {
  WorkerPool pool(4);
  std::atomic<std::size_t> sum = 0;
  pool.for_each_index(1000, [&](std::size_t index, std::size_t /*worker*/) { sum += index; });
  CHECK(sum == 499'500U);

  const auto fail_from_ten = [](std::size_t index, std::size_t /*worker*/) {
    if (index >= 10) throw Error(ErrorKind::io, std::to_string(index));
  };
  CHECK(error_of([&] { pool.for_each_index(1000, fail_from_ten); }) == "10");
}

TEST_CASE("a pool that ends drops the tasks that have not begun", "[base]") {
  std::atomic<int> begun = 0;
  {
    WorkerPool pool(2);
    // The first worker stays busy, which must not give the second one time to go on.
    for (int task = 0; task < 1000; ++task) {
      pool.post([&](std::size_t worker) {
        ++begun;
        std::this_thread::sleep_for(std::chrono::milliseconds(worker == 0 ? 1500 : 1));
      });
    }
    while (pool.idle_count() > 0 || begun < 10) std::this_thread::yield();
  }
  CHECK(begun < 1000);
}

TEST_CASE("a program that closes its stdout and runs on is not waited for", "[base]") {
  const Strings command{"sh", "-c", "exec sleep 600 >&-"};
  CHECK_HOLDS(error_of([&] { output_of(command, {}, std::chrono::milliseconds(300)); }),
              "does not come to an end");
  CHECK(output_of({"sh", "-c", "echo a; exec sleep 0.1 >&-"}, {}) == "a\n");
}

TEST_CASE("the least cgroup quota on the way up counts", "[base]") {
  const TempFolder root;
  const auto quota = [&](const char* text) {
    std::istringstream memberships(text);
    return cgroup_core_quota(memberships, root.path());
  };
  CHECK_FALSE(quota("0::/a/b\n"));
  root.write("a/b/cpu.max", "max 100000\n");
  root.write("a/cpu.max", "250000 100000\n");
  CHECK(quota("0::/a/b\n") == 3U);

  root.write("cpuacct,cpu/cpu.cfs_quota_us", "50000\n");
  root.write("cpuacct,cpu/cpu.cfs_period_us", "100000\n");
  CHECK(quota("5:memory:/\n4:cpuacct,cpu:/a:b\n") == 1U);
  CHECK(quota("4:cpu,cpuacct:/a\n") == 1U);
  CHECK_FALSE(quota("4:cpuset:/a\n3:cpuacct:/a\n"));
}

TEST_CASE("the temporary file has no name, and reuses released space", "[base]") {
  const TempFolder folder;
  TempFile file(folder.path());
  const auto kept = file.write("kept");
  for (int i = 0; i < 100; ++i) file.release(file.write(std::string(1000, 'x')));
  std::string text(4, ' ');
  file.read(kept.offset, text);
  CHECK(text == "kept");
  CHECK(file.peak_size() < 2000);
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK_HOLDS(error_of([&] { TempFile(folder.path() + "/none").write("x"); }), "Set temp_dir");
}

TEST_CASE("only the cores that affinity allows count", "[base]") {
  std::size_t cores = 0;
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(::sched_getcpu(), &one);
    ::sched_setaffinity(0, sizeof one, &one);
    cores = usable_cores();
  }).join();
  CHECK(cores == 1);
}

}  // namespace singerlake::testing
