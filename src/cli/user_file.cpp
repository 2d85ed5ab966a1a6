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
namespace {

void read_text(const std::string& path, const std::stop_token& stop,
               const std::function<void(std::string_view)>& take) {
  std::optional<std::string> start = "";
  const auto take_start = [&] {
    const std::string text = std::exchange(start, std::nullopt).value_or("");
    if (const auto format = foreign_format_of(text))
      throw Error(ErrorKind::usage, fmt::format("it is {}; save it as JSON in UTF-8", *format));
    take(std::string_view(text).substr(text.starts_with(byte_order_mark) ? byte_order_mark.size()
                                                                         : 0));
  };
  read_in_pieces(path, stop, [&](std::string_view piece) {
    if (!start) return take(piece);
    if (start->append(piece).size() >= longest_magic) take_start();
  });
  take_start();
}

auto naming_the_file(const std::string& path, std::string_view role, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    throw Error(ErrorKind::usage, fmt::format("the {} file {}: {}", role, path, error.what()));
  }
}

}  // namespace

void read_user_file(const std::string& path, std::string_view role, const std::stop_token& stop,
                    const std::function<void(std::string_view)>& parse) {
  naming_the_file(path, role, [&] {
    std::string text;
    read_text(path, stop, [&](std::string_view piece) { text += piece; });
    parse(text);
  });
}

Catalog read_catalog(const std::string& path, const std::stop_token& stop) {
  return naming_the_file(path, "catalog", [&] {
    return Catalog([&](const auto& take) { read_text(path, stop, take); });
  });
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
