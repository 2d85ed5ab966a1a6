#include "singerlake/s3/bucket.hpp"

#include <set>

#include <curl/curl.h>
#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/s3/credential_chain.hpp"
#include "singerlake/s3/hash.hpp"
#include "singerlake/s3/refusal.hpp"

namespace singerlake {
namespace {

constexpr const char* writer_header = "x-amz-meta-singerlake-writer";

std::string hash_of(const Stash& content, Hash::Kind kind) {
  Hash hash(kind);
  content.copy_to(hash);
  return hash.finish();
}

// A store or a proxy may ignore Range, or decompress on the way.
bool starts_at(const HttpReply& reply, std::uint64_t offset, std::uint64_t object_size) {
  const std::string range = reply.header("content-range");
  if (reply.status == 206) {
    return range.starts_with(fmt::format("bytes {}-", offset)) &&
           range.ends_with(fmt::format("/{}", object_size));
  }
  return reply.status == 200 && offset == 0 &&
         reply.header("content-length") == std::to_string(object_size);
}

}  // namespace

Bucket::Bucket(std::string name, AwsConfig config, Log& log, std::stop_token stop)
    : name_(std::move(name)),
      config_(std::move(config)),
      log_(log),
      stop_(std::move(stop)),
      http_(config_.ca_bundle()),
      credentials_([this] { return find_credentials(config_, http_, stop_); }, log),
      region_(config_.region()) {
  for (const std::string& warning : config_.warnings()) log_.warn(warning);
  if (const auto obstacle = obstacle_to_acceleration(config_, name_)) {
    log_.warn("ignoring use_accelerate_endpoint in the AWS profile, because " + *obstacle);
  }
}

void Bucket::list(Query query, const std::function<bool(ListPage&)>& take) {
  query.insert({{"list-type", "2"}, {"encoding-type", "url"}});
  Request request{.permission = "s3:ListBucket", .query = std::move(query)};
  std::set<std::string> tokens;
  while (true) {
    ListPage page;
    send(request, [&](HttpReply& reply, Backoff& /*backoff*/) {
      if (!reply.is_ok()) return false;
      auto parsed = parse_list_page(reply.body);
      if (!parsed || tokens.contains(parsed->next_token)) {
        reply.failure = "a page of the listing is broken, or does not say how to go on";
        return false;
      }
      page = std::move(*parsed);
      return true;
    });
    if (!take(page) || page.next_token.empty()) return;
    tokens.insert(request.query["continuation-token"] = page.next_token);
  }
}

std::optional<Bucket::Head> Bucket::head(const std::string& key) {
  Request request{.permission = "s3:GetObject", .key = key, .http = {.method = "HEAD"}};
  std::optional<Head> found;
  send(request, [&](HttpReply& reply, Backoff& /*backoff*/) {
    if (!reply.is_ok()) return reply.status == 404;
    const FileFacts facts{parse_size(reply.header("content-length")).value_or(0),
                          {curl_getdate(reply.header("last-modified").c_str(), nullptr)}};
    found = {{key, facts, reply.header("etag")}, reply.header(writer_header)};
    return true;
  });
  return found;
}

std::string Bucket::read(const S3Object& object, std::uint64_t offset, std::size_t size) {
  Request request{.permission = "s3:GetObject",
                  .key = object.key,
                  .http = {.longest_reply = size + (64 * kibibyte)}};
  if (!object.etag.empty()) request.http.headers["if-match"] = object.etag;
  std::string bytes;
  const auto ask_for_rest = [&] {
    request.http.headers["range"] =
        fmt::format("bytes={}-{}", offset + bytes.size(), offset + size - 1);
  };
  ask_for_rest();
  send(request, [&](HttpReply& reply, Backoff& backoff) {
    if (reply.status == 412 || reply.status == 416) throw changed_after_listing();
    if (reply.status / 100 != 2) return false;
    if (!starts_at(reply, offset + bytes.size(), object.facts.size)) {
      if (reply.failure.empty()) reply.failure = "the store sends other bytes than those asked for";
      return false;
    }
    if (!reply.body.empty()) backoff.start_over();
    bytes = bytes.empty() ? std::move(reply.body) : bytes + reply.body;
    if (bytes.size() >= size) return true;
    if (reply.failure.empty()) reply.failure = "the reply ends too early";
    ask_for_rest();
    return false;
  });
  bytes.resize(size);
  return bytes;
}

bool Bucket::put_if_absent(const std::string& key, const Stash& content,
                           const std::string& writer) {
  Request request{
      .permission = "s3:PutObject",
      .key = key,
      .http = {.method = "PUT",
               .headers = {{"content-md5", in_base64(hash_of(content, Hash::Kind::md5))},
                           {"if-none-match", "*"},
                           {writer_header, writer}},
               .upload = &content},
      .payload_sha256 = in_hex(hash_of(content, Hash::Kind::sha256))};
  bool is_written = false;
  send(request, [&](HttpReply& reply, Backoff& /*backoff*/) {
    is_written = reply.is_ok();
    return is_written || reply.status == 412;
  });
  return is_written;
}

void Bucket::send(Request& request, const std::function<bool(HttpReply&, Backoff&)>& settle) {
  if (request.payload_sha256.empty()) request.payload_sha256 = in_hex(sha256(""));
  Backoff backoff(config_.max_attempts(), stop_);
  // A new region or new credentials earn an attempt at once, but a store could ask for ever.
  for (int corrections = 0;;) {
    const Credentials credentials = credentials_.get(Instant::now());
    const std::string tried = region();
    HttpReply reply = attempt(request, credentials, tried);
    if (settle(reply, backoff)) return;

    const std::string code = error_code_of(reply);
    const bool has_expired = is_one_of(code, {"ExpiredToken", "TokenRefreshRequired"});
    if (has_expired) credentials_.distrust(credentials);
    if ((has_expired || learn_region(reply, tried)) && ++corrections <= 3) continue;

    const bool is_worth_retrying = may_pass(reply) || reply.status == 307 || reply.status == 409 ||
                                   is_one_of(code, {"BadDigest", "IncompleteBody", "RequestTimeout",
                                                    "SlowDown", "XAmzContentSHA256Mismatch"});
    if (is_worth_retrying && backoff.attempts() == 4) {
      log_.warn(fmt::format("s3://{}/{}: still trying: {}", name_, request.key,
                            cause_of(reply, credentials)));
    }
    if (!is_worth_retrying || !backoff.wait())
      throw refusal_of(reply, request.permission, credentials);
  }
}

HttpReply Bucket::attempt(const Request& request, const Credentials& credentials,
                          const std::string& region) {
  const Address address = address_of(config_, region, name_, request.key);
  const std::string query = to_query_string(request.query);
  HttpRequest http = request.http;
  http.url = address.url() + (query.empty() ? "" : "?") + query;
  http.timeout = config_.options().timeout;
  http.proxy = proxy_for(http.url, config_.variables());
  http.headers["host"] = address.host;
  if (!credentials.key_id.empty()) {
    sign({http.method, address.path, query, request.payload_sha256}, http.headers, credentials,
         region, Instant::now());
  }
  return http_.exchange(http, stop_);
}

std::string Bucket::region() const {
  const std::scoped_lock lock(mutex_);
  return region_;
}

// Only the region is taken from a redirect. Its Location could send our token anywhere.
bool Bucket::learn_region(const HttpReply& reply, const std::string& tried) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return false;
  std::string named = reply.header("x-amz-bucket-region");
  if (named.empty()) named = Xml(reply.body).text_of("Region");
  if (!is_region_name(named) || named == tried) return false;
  log_.debug(fmt::format("the bucket {} is in {}", name_, named));
  const std::scoped_lock lock(mutex_);
  region_ = std::move(named);
  return true;
}

}  // namespace singerlake
