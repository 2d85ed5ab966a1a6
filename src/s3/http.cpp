#include "singerlake/s3/http.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "singerlake/base/error.hpp"
#include "singerlake/s3/transfer.hpp"

namespace singerlake {

class Http::Loop {
 public:
  Loop() {
    if (!multi_) throw std::bad_alloc();
    libcurl().multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(most_connections));
    thread_ = std::jthread([this](const std::stop_token& quit) { drive(quit); });
  }

  CURLcode run(Transfer& transfer, const std::stop_token& stop) {
    Job job{transfer, stop};
    const std::stop_callback on_stop(stop, [this] { wake(); });
    std::unique_lock lock(mutex_);
    waiting_.push_back(&job);
    wake();
    job.ended.wait(lock, [&] { return job.outcome.has_value(); });
    return job.outcome.value_or(CURLE_OK);
  }

 private:
  struct Job {
    Transfer& transfer;
    std::stop_token stop;
    std::optional<CURLcode> outcome;
    std::condition_variable ended;
  };

  struct Library {
    Library() { libcurl().global_init(CURL_GLOBAL_DEFAULT); }
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library() { libcurl().global_cleanup(); }
  };

  void wake() { libcurl().multi_wakeup(multi_.get()); }

  void drive(const std::stop_token& quit) {
    const std::stop_callback on_quit(quit, [this] { wake(); });
    while (!quit.stop_requested()) {
      int count = 0;
      libcurl().multi_perform(multi_.get(), &count);
      while (const CURLMsg* message = libcurl().multi_info_read(multi_.get(), &count)) {
        end(message->easy_handle, message->data.result);
      }
      end_abandoned();
      admit_waiting();
      libcurl().multi_poll(multi_.get(), nullptr, 0, running_.empty() ? 60'000 : 100, nullptr);
    }
  }

  void admit_waiting() {
    const std::scoped_lock lock(mutex_);
    for (; !waiting_.empty() && running_.size() < most_connections; waiting_.pop_front()) {
      Transfer& transfer = waiting_.front()->transfer;
      transfer.start_clock();
      running_.emplace(transfer.handle(), waiting_.front());
      libcurl().multi_add_handle(multi_.get(), transfer.handle());
    }
  }

  void end_abandoned() {
    for (auto next = running_.begin(); next != running_.end();) {
      const auto [handle, job] = *next++;
      if (job->stop.stop_requested() || job->transfer.has_stalled()) {
        end(handle, CURLE_OPERATION_TIMEDOUT);
      }
    }
  }

  void end(CURL* handle, CURLcode outcome) {
    Job& job = *running_.extract(handle).mapped();
    libcurl().multi_remove_handle(multi_.get(), handle);
    const std::scoped_lock lock(mutex_);
    job.outcome = outcome;
    job.ended.notify_one();
  }

  Library library_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{libcurl().multi_init(),
                                                               libcurl().multi_cleanup};
  std::map<CURL*, Job*> running_;  // Only the loop's thread touches this.
  std::mutex mutex_;
  std::deque<Job*> waiting_;
  std::jthread thread_;
};

std::string HttpReply::header(const std::string& name) const {
  const auto known = headers.find(name);
  return known == headers.end() ? std::string() : known->second;
}

Http::Http(std::string ca_bundle)
    : ca_bundle_(std::move(ca_bundle)), loop_(std::make_unique<Loop>()) {}

Http::~Http() = default;

HttpReply Http::exchange(const HttpRequest& request, const std::stop_token& stop) {
  throw_if_stopped(stop);
  Transfer transfer(request, ca_bundle_);
  const CURLcode outcome = loop_->run(transfer, stop);
  throw_if_stopped(stop);
  return transfer.finish(outcome);
}

}  // namespace singerlake
