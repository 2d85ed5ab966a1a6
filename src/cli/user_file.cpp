#include "singerlake/cli/user_file.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/codec/codec.hpp"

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

}  // namespace singerlake
