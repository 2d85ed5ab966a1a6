#include "singerlake/replay/options/batch_options.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

void require_in_batch_config(bool holds, std::string_view name, std::string_view expected,
                             const Json& value) {
  if (holds || value.is_null()) return;
  throw Error(ErrorKind::usage, fmt::format("batch_config{} must be {}, but is {}", name, expected,
                                            excerpt(to_string(value))));
}

void require_members(const Json& object, std::string_view name,
                     const std::vector<std::string>& known) {
  const auto is_known = [&](const Json::Member& member) {
    return std::ranges::find(known, member.key) != known.end();
  };
  require_in_batch_config(object.is_object() && std::ranges::all_of(object.members(), is_known),
                          name, "an object whose only keys are among " + list_for_people(known),
                          object);
}

}  // namespace

BatchOptions::BatchOptions(const Json& setting, const std::string& default_folder) {
  require_members(setting, "", {"batch_size", "encoding", "storage"});
  require_members(setting["encoding"], ".encoding", {"format", "compression"});
  require_members(setting["storage"], ".storage", {"root", "prefix"});

  const Json& wanted = setting["encoding"]["format"];
  require_in_batch_config(is_one_of(wanted.text(), {"jsonl", "arrow"}), ".encoding.format",
                          "jsonl or arrow", wanted);
  if (!wanted.is_null()) format = wanted.text();
  const Json& compression = setting["encoding"]["compression"];
  require_in_batch_config(
      compression.text() == "none" || (compression.text() == "gzip" && !is_arrow()),
      ".encoding.compression", is_arrow() ? "none for arrow" : "gzip or none", compression);
  if (compression.text() == "none" || is_arrow()) codec = Codec::none;

  const Json& written = setting["batch_size"];
  const Json batch_size = written.is_string() && !json::check(written.text()).flaw
                              ? Json::from_checked(written.text())
                              : written;
  require_in_batch_config(batch_size.as_integer() > 0, ".batch_size", "a whole number above 0",
                          batch_size);
  size = batch_size.as_integer().value_or(size);

  const Json& name_start = setting["storage"]["prefix"];
  prefix = name_start.text();
  require_in_batch_config(name_start.is_string() &&
                              prefix.find_first_of(std::string_view("/\0", 2)) == std::string::npos,
                          ".storage.prefix", "the start of a file's name", name_start);

  const Json& root = setting["storage"]["root"];
  folder = root.is_null() ? default_folder : root.text();
  if (folder.starts_with("file://")) folder.erase(0, std::string_view("file://").size());
  require_in_batch_config(root.is_string() && folder.find("://") == std::string::npos &&
                              folder.find('\0') == std::string::npos,
                          ".storage.root", "a path or a file:// URL", root);
  folder = (std::filesystem::current_path() / expand_home(folder) / "").lexically_normal();
}

}  // namespace singerlake
