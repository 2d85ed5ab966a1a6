#include <chrono>
#include <thread>

#include <arpa/inet.h>
#include <sys/socket.h>

#include "singerlake/base/file.hpp"
#include "singerlake/s3/s3_writer.hpp"

#include "support/memory_store.hpp"
#include "support/temp_folder.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

namespace {

// A writer whose store, on 127.0.0.1, lets it connect and then never answers.
struct StalledWriter {
  explicit StalledWriter(std::chrono::duration<double> timeout) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    REQUIRE(::bind(listener.get(), generic, size) == 0);
    REQUIRE(::listen(listener.get(), 64) == 0);
    REQUIRE(::getsockname(listener.get(), generic, &size) == 0);
    AwsConfig config({.endpoint_url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)),
                      .timeout = timeout},
                     {{"HOME", folder.path()},
                      {"AWS_ACCESS_KEY_ID", "id"},
                      {"AWS_SECRET_ACCESS_KEY", "secret"},
                      {"AWS_MAX_ATTEMPTS", "1000"}});
    writer = std::make_unique<S3Writer>(S3Url{"lake"}, std::move(config), folder.path(), log,
                                        stop.get_token());
  }

  Descriptor listener{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  TempFolder folder;
  StringSink logged;
  Log log{logged, "test"};
  std::stop_source stop;
  std::unique_ptr<S3Writer> writer;
};

}  // namespace

TEST_CASE("a stop request ends the write check at once", "[s3]") {
  StalledWriter stalled(std::chrono::hours(1));
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    stalled.stop.request_stop();
  });
  CHECK_HOLDS(error_of([&] { stalled.writer->check_writable(""); }), "stopped on request");
}

TEST_CASE("after a stop request a write is still tried, but not for long", "[s3]") {
  StalledWriter stalled(std::chrono::milliseconds(100));
  stalled.stop.request_stop();
  CHECK_HOLDS(error_of([&] { stalled.writer->draft_in("")->publish_as("a"); }), "sent nothing");
}

}  // namespace singerlake::testing
