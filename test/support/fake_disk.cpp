#include "support/fake_disk.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

namespace singerlake::testing {
namespace {

std::string parent_of(const std::string& path) {
  return path == "/" ? "" : path.substr(0, path.rfind('/', path.size() - 2) + 1);
}

}  // namespace

class FakeDisk::FakeFile : public File {
 public:
  FakeFile(FakeDisk& disk, std::shared_ptr<Node> node) : disk_(disk), node_(std::move(node)) {}

  int write(std::string_view bytes) override {
    const bool failing = disk_.fails();
    node_->bytes += failing ? bytes.substr(0, bytes.size() / 2) : bytes;
    return failing ? ENOSPC : 0;
  }

  int sync() override {
    if (disk_.fails()) return EIO;
    node_->synced_bytes = node_->bytes;
    return 0;
  }

  int close() override { return disk_.fails() ? EIO : 0; }

 private:
  FakeDisk& disk_;
  std::shared_ptr<Node> node_;
};

int FakeDisk::make_folder(const std::string& path) {
  return fails() ? EIO : add(path, nullptr);
}

int FakeDisk::sync_folder(const std::string& path) {
  if (fails()) return EIO;
  std::erase_if(synced_names_, [&](const auto& entry) { return parent_of(entry.first) == path; });
  for (const auto& entry : names_) {
    if (parent_of(entry.first) == path) synced_names_.insert(entry);
  }
  return 0;
}

int FakeDisk::list(const std::string& folder, std::vector<std::string>& names) {
  if (fails()) return EIO;
  for (const auto& entry : names_) {
    if (parent_of(entry.first) == folder) names.push_back(entry.first.substr(folder.size()));
  }
  return names_.contains(folder) ? 0 : ENOENT;
}

int FakeDisk::find(const std::string& path) {
  if (fails()) return EIO;
  return names_.contains(path) ? 0 : ENOENT;
}

int FakeDisk::find_link(const std::string& from, const std::string& to) {
  if (const int outcome = find(to); outcome != 0) return outcome;
  if (!names_.contains(from)) return ENOENT;
  return names_.at(from) == names_.at(to) ? 0 : EEXIST;
}

int FakeDisk::create(const std::string& path, std::unique_ptr<File>& file) {
  const auto node = std::make_shared<Node>(Node{.modified = {++clock_}});
  const int outcome = fails() ? EIO : add(path, node);
  if (outcome == 0) file = std::make_unique<FakeFile>(*this, node);
  return outcome;
}

int FakeDisk::link(const std::string& from, const std::string& to) {
  if (fails()) return EIO;
  if (!names_.contains(from)) return ENOENT;
  return has_links ? add(to, names_.at(from)) : EPERM;
}

int FakeDisk::rename_if_absent(const std::string& from, const std::string& to) {
  if (!has_rename_if_absent) return EINVAL;
  return names_.contains(to) ? EEXIST : rename(from, to);
}

int FakeDisk::rename(const std::string& from, const std::string& to) {
  if (fails()) return EIO;
  const std::scoped_lock lock(mutex_);
  if (!names_.contains(from)) return ENOENT;
  names_[to] = names_.at(from);
  names_.erase(from);
  return 0;
}

int FakeDisk::remove(const std::string& path) {
  if (fails()) return EIO;
  const std::scoped_lock lock(mutex_);
  return names_.erase(path) > 0 ? 0 : ENOENT;
}

int FakeDisk::remove_if_unchanged(const std::string& path, const FileStat& expected) {
  if (fails()) return EIO;
  const auto file = find_file(path);
  if (!file || file->stat != expected) return file ? EEXIST : ENOENT;
  const std::scoped_lock lock(mutex_);
  names_.erase(path);
  return 0;
}

std::optional<FakeDisk::Stored> FakeDisk::find_file(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  if (!names_.contains(path)) return std::nullopt;
  const Node& node = *names_.at(path);
  return Stored{node.bytes, {node.bytes.size(), node.modified}};
}

std::string FakeDisk::next_file(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  const auto next = std::find_if(names_.upper_bound(path), names_.end(),
                                 [](const auto& entry) { return entry.second != nullptr; });
  return next == names_.end() ? "" : next->first;
}

std::shared_ptr<FakeDisk> FakeDisk::after_kill() const {
  auto copy = std::make_shared<FakeDisk>();
  copy->clock_ = clock_;
  copy->names_ = names_;
  copy->synced_names_ = synced_names_;
  return copy;
}

std::shared_ptr<FakeDisk> FakeDisk::after_power_cut(Chance& chance) const {
  auto copy = std::make_shared<FakeDisk>();
  copy->clock_ = clock_;
  Names either = names_;
  either.insert(synced_names_.begin(), synced_names_.end());
  for (const auto& [path, unused] : either) {
    const Names& names = chance.one_in(2) ? names_ : synced_names_;
    if (!names.contains(path)) continue;
    const auto& node = names.at(path);
    copy->add(path, node ? std::make_shared<Node>(
                               Node{node->synced_bytes, node->synced_bytes, node->modified})
                         : nullptr);
  }
  copy->synced_names_ = copy->names_;
  return copy;
}

std::map<std::string, std::string> FakeDisk::files(const std::string& root) const {
  std::map<std::string, std::string> found;
  for (const auto& [path, node] : names_) {
    if (node) found[path.substr(root.size())] = node->bytes;
  }
  return found;
}

std::map<std::string, std::string> FakeDisk::survivors(const std::string& root,
                                                       bool names_survive) const {
  const Names& names = names_survive ? names_ : synced_names_;
  std::map<std::string, std::string> found;
  for (const auto& [path, node] : names) {
    std::string folder = parent_of(path);
    while (names.contains(folder)) folder = parent_of(folder);
    if (node && folder.empty()) found[path.substr(root.size())] = node->synced_bytes;
  }
  return found;
}

bool FakeDisk::fails() {
  // What the other process does must not call it again.
  if (const auto action = std::exchange(before_step, nullptr)) {
    action();
    before_step = action;
  }
  const std::size_t step = steps++;
  return step >= first_failing_step && step <= last_failing_step;
}

int FakeDisk::add(const std::string& path, std::shared_ptr<Node> node) {
  const std::scoped_lock lock(mutex_);
  if (!names_.contains(parent_of(path))) return ENOENT;
  return names_.emplace(path, std::move(node)).second ? 0 : EEXIST;
}

}  // namespace singerlake::testing
