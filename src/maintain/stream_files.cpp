#include "singerlake/maintain/stream_files.hpp"

#include <algorithm>
#include <map>

#include "singerlake/base/percent.hpp"
#include "singerlake/replay/plan/folder_choice.hpp"

namespace singerlake {
namespace {

// Other writers keep manifests that a rewrite would make wrong, or name files so that a reader must
// open them to learn their order.
void require_own_layout(const Chunk& chunk, const Snapshot& lake) {
  const StreamFolder& folder = lake.listing.folders[chunk.folder_index];
  if (chunk.named_range && !folder.folder.empty() && folder.folder == folder.name() &&
      std::ranges::count(chunk.path, '/') <= 1)
    return;
  throw Error(ErrorKind::usage,
              "maintenance needs chunks that are named <stream>/<stream>-<first>-<last>.singer, as "
              "target-singerlake names them")
      .at({lake.context.store.location(chunk.key)})
      .with_remedy(
          "Choose other streams with --stream, or import this one into a new lake: tap-singerlake "
          "--lake OLD --schema-mode as_written --activate-version always | target-singerlake "
          "--lake NEW --tap-id NAME");
}

// Readers pass over a copy only while its original is there.
void refuse_copies(const StreamFiles& stream, const Store& store) {
  store.list_folder(stream.folder, [&](std::string_view key) {
    const std::string_view name = key.substr(stream.folder.size());
    if (role_of(name) != FileRole::chunk || !original_of_copy(name)) return;
    throw Error(ErrorKind::usage,
                "it is a copy of a chunk, and would be replayed once that chunk is replaced")
        .at({store.location(key)})
        .with_remedy("Remove the copy, and run again");
  });
}

}  // namespace

const Examination& StoredFile::found() const {
  ASSERT(examined.has_value());
  return *examined;  // NOLINT(bugprone-unchecked-optional-access)
}

bool StreamFiles::is_folder_of(const std::string& stream) const {
  return stream == name || percent_decode(path_part_for(stream)) == name;
}

std::vector<StreamFiles> stream_files_of(Snapshot& lake) {
  const StreamFolderChoice choice(lake);
  choice.check_choice(lake.context.log, {});
  std::vector<const Chunk*> chunks;
  for (const Chunk& chunk : lake.listing.chunks) {
    if (!choice.wants(chunk) || !chunk.has_file()) continue;
    require_own_layout(chunk, lake);
    chunks.push_back(&chunk);
  }
  std::ranges::sort(chunks, {}, [](const Chunk* chunk) {
    return std::tie(chunk->named_range, chunk->sequence, chunk->path);
  });

  std::map<std::string, StreamFiles> by_folder;
  const auto chunk_at = [&](std::size_t index) -> const Chunk& { return *chunks[index]; };
  for (const auto& group : group_by_file(chunks.size(), chunk_at)) {
    const Chunk& first = chunk_at(group.front());
    const std::string folder = first.key.substr(0, first.key.rfind('/') + 1);
    const std::string& name = lake.listing.folders[first.folder_index].folder;
    StoredFile& file =
        by_folder.try_emplace(folder, StreamFiles{name, folder}).first->second.files.emplace_back();
    for (const std::size_t index : group) file.chunks.push_back(chunks[index]);
    file.range = first.rewritten != nullptr ? first.rewritten->range_of_originals()
                                            : first.named_range.value_or(SecondRange());
  }
  for (const FolderHistory& history : lake.listing.histories) {
    if (by_folder.contains(history.folder)) by_folder.at(history.folder).history = history;
  }

  std::vector<StreamFiles> streams;
  for (auto& [folder, stream] : by_folder) {
    refuse_copies(stream, lake.context.store);
    streams.push_back(std::move(stream));
  }
  return streams;
}

}  // namespace singerlake
