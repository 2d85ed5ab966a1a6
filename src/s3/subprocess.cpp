#include "singerlake/s3/subprocess.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake {
namespace {

// Is killed if it is not waited for.
class Child {
 public:
  Child(std::vector<std::string> arguments, int output) {
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(),
                           [](std::string& each) { return each.data(); });

    posix_spawn_file_actions_t files{};
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // It must not inherit the signals that we block.
    posix_spawnattr_t attributes{};
    sigset_t none{};
    ::sigemptyset(&none);
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &none);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    const int outcome =
        ::posix_spawnp(&id_, pointers[0], &files, &attributes, pointers.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&files);
    if (outcome != 0) throw system_failure("cannot run " + arguments.front(), outcome);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    ::kill(id_, SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

  // Returns whether it exited with 0, or nullopt if it is still running.
  std::optional<bool> poll_success() {
    int status = 0;
    const pid_t ended = ::waitpid(id_, &status, WNOHANG);
    if (ended == 0) return std::nullopt;
    id_ = 0;
    return ended > 0 && status == 0;
  }

 private:
  pid_t id_ = 0;
};

}  // namespace

std::vector<std::string> split_words(std::string_view command) {
  std::vector<std::string> words;
  bool is_between_words = true;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      is_between_words = true;
      continue;
    }
    if (std::exchange(is_between_words, false)) words.emplace_back();
    if (c == '\\' && quote != '\'' && i + 1 < command.size()) {
      words.back() += command[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string output_of(std::vector<std::string> arguments, const std::stop_token& stop,
                      std::chrono::milliseconds timeout) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("cannot make a pipe", errno);
  const Descriptor reading(ends[0]);
  Child child(std::move(arguments), Descriptor(ends[1]).get());

  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string output;
  const auto check_limits = [&] {
    throw_if_stopped(stop);
    if (std::chrono::steady_clock::now() > deadline || output.size() > mebibyte) {
      throw Error(ErrorKind::io, "the program does not come to an end");
    }
  };
  for (std::array<char, 4096> piece{};; check_limits()) {
    pollfd readable{reading.get(), POLLIN, 0};
    if (::poll(&readable, 1, 100) <= 0) continue;
    const std::size_t count = read_some(reading.get(), piece, "cannot read the program's output");
    if (count == 0) break;
    output.append(piece.data(), count);
  }
  // A program may close its stdout and go on running.
  for (;; check_limits()) {
    const std::optional<bool> succeeded = child.poll_success();
    if (succeeded == true) return output;
    if (succeeded == false) throw Error(ErrorKind::io, "the program failed");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace singerlake
