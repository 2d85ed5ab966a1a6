#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/lake/chunk.hpp"

namespace singerlake {

// What a chunk's path says about it.
struct Placement {
  std::string tap;            // The folders that name the tap, still encoded. May be empty.
  std::string stream_folder;  // Decoded. Empty if the path has no stream folder.
  std::string file_prefix;    // The stream in the file's name, decoded. May be empty.
  // The folders between the tap's folder and the file, each followed by '/'.
  std::string path_from_tap;
};

// Works out which folders in a path stand for the tap, the stream, a hash or a partition. It uses
// only their names. It handles the layouts of all known writers, and the root may be at any level
// of the lake.
class Layout {
 public:
  Layout(std::string_view root, std::string wanted_tap);

  // `folder` is the part of a key before the file's name.
  Placement place(std::string_view folder, const ChunkName& name) const;

 private:
  using Folders = std::vector<std::string_view>;

  std::size_t find_stream_folder(const Folders& folders, const ChunkName& name) const;
  std::size_t guess_stream_folder(const Folders& folders) const;

  std::vector<std::string> root_;
  std::string wanted_tap_;
};

}  // namespace singerlake
