#include "singerlake/replay/load/loaded_chunk.hpp"

#include <algorithm>
#include <numeric>

#include "singerlake/base/assert.hpp"

namespace singerlake {
namespace {

auto name_by_index(const std::vector<StreamContents>& streams) {
  return [&streams](std::uint32_t index) { return std::string_view(streams[index].stream->name); };
}

}  // namespace

void ChunkContents::index_streams() {
  by_name.resize(streams.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::ranges::sort(by_name, {}, name_by_index(streams));
}

const StreamContents* ChunkContents::find(std::string_view stream) const {
  ASSERT(by_name.size() == streams.size());
  const auto name_of = name_by_index(streams);
  const auto found = std::ranges::lower_bound(by_name, stream, {}, name_of);
  return found != by_name.end() && name_of(*found) == stream ? &streams[*found] : nullptr;
}

}  // namespace singerlake
