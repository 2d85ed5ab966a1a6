#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "singerlake/store/store.hpp"

namespace singerlake {

struct FolderEntry {
  enum class Kind : std::uint8_t { file, folder, link_to_folder };

  std::string_view name;
  Kind kind = Kind::file;
  std::uint64_t inode = 0;
};

// Calls `visit` for each entry of a local folder that is not hidden. `path` is "." or ends in '/'.
// Returns 0 or an errno.
int read_folder(const std::string& path, const std::function<void(const FolderEntry&)>& visit);

// Folders are given as keys that end in '/', or as an empty key for the root.
struct WalkedFolders {
  std::set<std::string> listed;
  std::set<std::string> left_out;  // They cannot be listed, or were listed under another name.
};

// Calls `visit` for each file below the root of a local store. It follows symbolic links, but lists
// each folder only once. Throws if it cannot list a folder that `choice` wants, or any folder if
// `choice` is null.
WalkedFolders walk_folders(const Store& store, FolderChoice* choice, const Store::Visit& visit);

}  // namespace singerlake
