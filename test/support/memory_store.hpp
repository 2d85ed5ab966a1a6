#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "singerlake/base/error.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake::testing {

class StringSource : public ByteSource {
 public:
  explicit StringSource(std::string bytes,
                        std::size_t most_at_once = std::numeric_limits<std::size_t>::max())
      : bytes_(std::move(bytes)), most_at_once_(most_at_once) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = bytes_.copy(into.data(), std::min(into.size(), most_at_once_), at_);
    at_ += count;
    return count;
  }

 private:
  std::string bytes_;
  std::size_t most_at_once_;
  std::size_t at_ = 0;
};

class StringSink : public ByteSink {
 public:
  void write(std::string_view bytes) override { text += bytes; }

  std::string text;
};

// A store in memory that records which files were opened.
class MemoryStore : public Store {
 public:
  std::string root() const override { return root_path; }
  bool is_single_file() const override { return single_file; }
  std::string location(std::string_view key) const override { return std::string(key); }

  // Backwards, so that no test passes by relying on a sorted listing.
  void list(const Visit& visit) const override {
    std::for_each(files.rbegin(), files.rend(), [&](const auto& file) { visit(file.first); });
  }

  FileStat stat(const std::string& key) const override {
    const auto own = modified_at.find(key);
    return {files.at(key).size(), own == modified_at.end() ? modified : own->second};
  }

  std::unique_ptr<ByteSource> open(const std::string& key,
                                   const FileStat& /*expected*/) const override {
    const std::scoped_lock lock(mutex_);
    opened.insert(key);
    if (unreadable.contains(key)) throw Error(ErrorKind::io, "cannot open the file");
    return std::make_unique<StringSource>(files.at(key));
  }

  std::map<std::string, std::string> files;
  std::set<std::string> unreadable;
  std::string root_path = "/lake";
  bool single_file = false;
  std::map<std::string, Instant> modified_at;
  Instant modified{1'700'000'000, 0};  // Of the files that are not in modified_at.
  mutable std::set<std::string> opened;

 private:
  mutable std::mutex mutex_;
};

}  // namespace singerlake::testing
