// Any key can be listed, and any stream gets a safe name that parses back.
#include "singerlake/base/percent.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/layout.hpp"

#include "fuzz/fuzzing.hpp"

namespace singerlake::testing {

void try_input(const std::string& input) {
  const std::string folder = input.substr(0, input.rfind('/') + 1);
  const std::string file_name = input.substr(folder.size());
  role_of(file_name);
  original_of_copy(file_name);
  first_time_in_name(file_name, TimeZone());
  for (const char* root : {"", "/raw", "/lake/raw/tap/stream"}) {
    Layout(root, "tap").place(folder, parse_chunk_name(file_name));
  }

  const SecondRange range{1'700'000'000, 1'700'000'100};
  const std::string part = path_part_for(input);
  const std::string written = chunk_name_for(input, range, input.size(), Codec::bzip2);
  const ChunkName name = parse_chunk_name(written);
  require(name.stream == part && name.range == range && name.sequence == input.size());
  require(role_of(written) == FileRole::chunk && !original_of_copy(written));
  require(written.size() <= 255 && !written.starts_with('.') &&
          written.find('/') == std::string::npos);
  require(part.find('~') != std::string::npos || percent_decode(part) == input);

  const Placement placement = Layout("/lake", "").place("raw/tap/" + part + '/', name);
  require(placement.tap == "tap" && placement.path_from_tap == part + '/');
}

}  // namespace singerlake::testing
