#include "singerlake/cli/user_file.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/codec/codec.hpp"

namespace singerlake {
namespace {

Error fault_in(const std::string& path, std::string_view role, std::string_view cause) {
  return {ErrorKind::usage, fmt::format("the {} file {}: {}", role, path, cause)};
}

}  // namespace

std::string read_user_file(const std::string& path, std::string_view role) {
  std::string text;
  try {
    text = read_whole_file(path);
  } catch (const Error& error) {
    throw fault_in(path, role, error.what());
  }
  if (const auto format = foreign_format_of(text)) {
    throw fault_in(path, role, fmt::format("it is {}; save it as JSON in UTF-8", *format));
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

Json read_json_object(const std::string& path, std::string_view role) {
  const std::string text = read_user_file(path, role);
  Json document;
  try {
    document = Json::parse(text);
  } catch (const Error& error) {
    throw fault_in(path, role, error.what());
  }
  if (!document.is_object()) throw fault_in(path, role, "it must hold one JSON object, {...}");
  return document;
}

}  // namespace singerlake
