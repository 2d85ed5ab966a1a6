#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/lake/chunk.hpp"

namespace singerlake {

// What a chunk's path says about it.
struct Placement {
  std::string tap;            // The folders that name it, still encoded. May be empty.
  std::string stream_folder;  // Decoded. Empty where there is none.
  std::string file_prefix;    // The same of the stream in the file's name.
  std::string path_from_tap;  // The folders from the tap's down to the file, each with its '/'.
};

// Tells tap, stream, hash and partition folders apart in the layouts of all known writers, from
// names alone, and wherever in the lake the root is.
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
