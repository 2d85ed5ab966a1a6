#include "singerlake/cli/user_file.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/store/disk.hpp"

namespace singerlake {

void read_user_file(const std::string& path, std::string_view role, const std::stop_token& stop,
                    const std::function<void(std::string_view)>& parse) {
  try {
    std::string text = read_whole_file(path, stop);
    if (const auto format = foreign_format_of(text)) {
      throw Error(ErrorKind::usage, fmt::format("it is {}; save it as JSON in UTF-8", *format));
    }
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    parse(text);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    throw Error(ErrorKind::usage, fmt::format("the {} file {}: {}", role, path, error.what()));
  }
}

void replace_user_file(const std::string& path, std::string_view text) {
  std::error_code unresolved;
  const std::string target = std::filesystem::weakly_canonical(path, unresolved);
  const std::string draft = target + '.' + to_hex(random_id()) + ".tmp";
  const auto disk = system_disk();
  std::unique_ptr<Disk::File> file;
  int outcome = unresolved ? unresolved.value() : disk->create(draft, file);
  if (outcome == 0) outcome = file->write(text);
  if (outcome == 0) outcome = file->sync();
  if (outcome == 0) outcome = file->close();
  if (outcome == 0) outcome = disk->rename(draft, target);
  if (outcome == 0) return;
  disk->remove(draft);
  throw system_failure("cannot write the file", outcome).at({path});
}

}  // namespace singerlake
