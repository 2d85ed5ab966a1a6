#include "singerlake/cli/stores.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/s3/s3_store.hpp"
#include "singerlake/s3/s3_writer.hpp"
#include "singerlake/store/local_store.hpp"
#include "singerlake/store/local_writer.hpp"

namespace singerlake {
namespace {

std::string local_path(const Settings& settings, const std::string& name) {
  std::string path = settings.text(name);
  if (path.starts_with("file:///")) path.erase(0, std::string_view("file://").size());
  if (const std::size_t end = path.find("://"); end != std::string::npos) {
    throw Error(ErrorKind::usage, fmt::format("{} is a URL of a kind that is not supported, {}",
                                              name, path.substr(0, end + 3)))
        .with_remedy(
            "Give a path, or s3://BUCKET/PREFIX with s3_endpoint_url for any compatible store");
  }
  return expand_home(path);
}

AwsConfig aws_config(const Settings& settings) {
  return {{.endpoint_url = settings.text("s3_endpoint_url"),
           .region = settings.text("s3_region"),
           .profile = settings.text("s3_profile"),
           .timeout = std::max<std::chrono::duration<double>>(settings.duration("s3_timeout"),
                                                              std::chrono::milliseconds(100)),
           .encryption = Encryption::from_settings(settings.text("s3_sse"),
                                                   settings.text("s3_sse_kms_key_id")),
           .requester_pays = settings.boolean("s3_requester_pays")},
          variables_of_process()};
}

}  // namespace

std::unique_ptr<Store> open_lake(const Settings& settings, Log& log, const std::stop_token& stop) {
  const std::string lake = settings.text("lake");
  if (!is_s3_url(lake)) return std::make_unique<LocalStore>(local_path(settings, "lake"));
  return std::make_unique<S3Store>(S3Url::parse(lake), aws_config(settings),
                                   memory_for_store(settings), log, stop);
}

std::unique_ptr<RewritableStore> open_for_writing(const Settings& settings, const std::string& name,
                                                  Log& log, const std::stop_token& stop) {
  const std::string place = settings.text(name);
  if (!is_s3_url(place)) return std::make_unique<LocalWriter>(local_path(settings, name));
  return std::make_unique<S3Writer>(S3Url::parse(place), aws_config(settings), temp_dir(settings),
                                    log, stop);
}

std::size_t memory_for_store(const Settings& settings) {
  return is_s3_url(settings.text("lake"))
             ? std::min(settings.size("memory_limit") / 8, 128 * mebibyte)
             : 0;
}

std::string absolute_lake(const Settings& settings) {
  const std::string lake = settings.text("lake");
  return is_s3_url(lake) ? lake : std::filesystem::absolute(local_path(settings, "lake")).string();
}

}  // namespace singerlake
