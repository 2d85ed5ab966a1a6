#include "singerlake/lake/outer_lake.hpp"

#include <filesystem>

#include "singerlake/lake/chunk.hpp"

namespace singerlake {
namespace {

std::string path_through(const std::string& tap_id) {
  return "/raw/" + path_part_for(tap_id) + '/';
}

struct AllButRaw : FolderChoice {
  bool narrows(const std::string& folder) const override { return folder.empty(); }
  std::vector<std::string> choose(const std::string& /*folder*/,
                                  std::vector<std::string> names) override {
    std::erase(names, "raw");
    return names;
  }
};

}  // namespace

bool may_lie_within_lake(std::string folder, const std::string& tap_id) {
  folder = std::filesystem::path(folder + '/').lexically_normal();
  return folder.ends_with("/raw/") || folder.find(path_through(tap_id)) != std::string::npos;
}

std::optional<std::string> chunk_of_outer_lake(const Store& store, const std::string& tap_id) {
  const std::string root = store.root();
  const std::string tap_folder = path_through(tap_id);
  std::optional<std::string> chunk;
  AllButRaw choice;
  store.list_chosen(choice, [&](std::string_view key) {
    if (!chunk && !key.starts_with("raw/") &&
        role_of(key.substr(key.rfind('/') + 1)) == FileRole::chunk &&
        (root + '/').append(key).find(tap_folder) < root.size()) {
      chunk = key;
    }
  });
  return chunk;
}

}  // namespace singerlake
