#include "singerlake/s3/bucket.hpp"

#include <set>
#include <utility>

#include <fmt/core.h>

#include "singerlake/base/hash.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/s3/content_encoding.hpp"
#include "singerlake/s3/credential_chain.hpp"
#include "singerlake/s3/libcurl.hpp"
#include "singerlake/s3/refusal.hpp"

namespace singerlake {
namespace {

constexpr const char* writer_header = "x-amz-meta-singerlake-writer";

std::string hash_of(const SpillBuffer& content, Hash::Kind kind) {
  Hash hash(kind);
  content.copy_to(hash);
  return hash.finish();
}

Headers encryption_headers(const Encryption& encryption) {
  Headers headers{{"x-amz-server-side-encryption", encryption.algorithm},
                  {"x-amz-server-side-encryption-aws-kms-key-id", encryption.kms_key_id}};
  std::erase_if(headers, [](const auto& header) { return header.second.empty(); });
  return headers;
}

// A server that recodes a body marks its ETag as weak, or sends no length.
bool tells_stored_size(const HttpReply& reply) {
  return !reply.header("content-length").empty() && !reply.header("etag").starts_with("W/");
}

// A store or a proxy may ignore Range, or may unpack the object on the way.
bool holds_stored_bytes_from(const HttpReply& reply, std::uint64_t offset,
                             std::uint64_t object_size) {
  if (names_gzip(reply.header("x-goog-stored-content-encoding")) &&
      !names_gzip(reply.header("content-encoding"))) {
    return false;
  }
  const std::string range = reply.header("content-range");
  if (reply.status == 206) {
    return range.starts_with(fmt::format("bytes {}-", offset)) &&
           range.ends_with(fmt::format("/{}", object_size));
  }
  return reply.status == 200 && offset == 0 &&
         reply.header("content-length") == std::to_string(object_size);
}

}  // namespace

Bucket::Bucket(std::string name, AwsConfig config, Log& log, std::stop_token stop,
               std::stop_token hurry)
    : name_(std::move(name)),
      config_(std::move(config)),
      log_(log),
      stop_(std::move(stop)),
      hurry_(std::move(hurry)),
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
        reply.failure =
            "a page of the listing is broken, or does not say where the next page starts";
        return false;
      }
      page = std::move(*parsed);
      return true;
    });
    if (!take(page) || page.next_token.empty()) return;
    tokens.insert(request.query["continuation-token"] = page.next_token);
  }
}

// The size must be that of the stored bytes. A store that unpacks objects tells it only to a
// request that accepts gzip, and a proxy that compresses replies tells it only to one that does
// not.
std::optional<Bucket::Head> Bucket::head(const std::string& key) {
  auto reply = head_reply(key, true);
  if (reply && !tells_stored_size(*reply)) reply = head_reply(key, false);
  if (!reply) return std::nullopt;
  const auto size = parse_size(reply->header("content-length"));
  const FileStat stat{size.value_or(0),
                      {libcurl().getdate(reply->header("last-modified").c_str(), nullptr)}};
  return Head{{key, stat, reply->header("etag")}, size.has_value(), reply->header(writer_header)};
}

ObjectPart Bucket::read(const S3Object& object, std::uint64_t offset, std::size_t size) {
  Request request{
      .permission = "s3:GetObject",
      .key = object.key,
      .http = {.longest_reply = size + (64 * kibibyte), .accepts_gzip = must_accept_gzip_}};
  if (!object.etag.empty()) request.http.headers["if-match"] = object.etag;
  ObjectPart part;
  std::string& bytes = part.bytes;
  const auto ask_for_rest = [&] {
    request.http.headers["range"] =
        fmt::format("bytes={}-{}", offset + bytes.size(), offset + size - 1);
  };
  ask_for_rest();
  bool has_switched = false;
  send(request, [&](HttpReply& reply, Backoff& backoff) {
    if (reply.status == 412 || reply.status == 416) throw changed_after_listing();
    if (reply.status / 100 != 2) return false;
    if (!holds_stored_bytes_from(reply, offset + bytes.size(), object.stat.size)) {
      // Accepting gzip stops a store from unpacking, but may start a proxy compressing. We cannot
      // tell beforehand which of them is there, so the next attempt asks in the other way.
      request.http.accepts_gzip = !request.http.accepts_gzip;
      if (!std::exchange(has_switched, true)) backoff.grant_attempt();
      if (reply.failure.empty()) reply.failure = "the store sends other bytes than those asked for";
      return false;
    }
    part.is_gzip_encoded = names_gzip(reply.header("content-encoding"));
    if (has_switched && part.is_gzip_encoded) must_accept_gzip_ = request.http.accepts_gzip;
    if (!reply.body.empty()) backoff.start_over();
    bytes = bytes.empty() ? std::move(reply.body) : bytes + reply.body;
    if (bytes.size() >= size) return true;
    if (reply.failure.empty()) reply.failure = "the reply ends too early";
    ask_for_rest();
    return false;
  });
  bytes.resize(size);
  return part;
}

Bucket::PutResult Bucket::put(const std::string& key, const SpillBuffer& content,
                              const std::string& writer, PutMode mode) {
  Request request{.permission = "s3:PutObject",
                  .key = key,
                  .http = {.method = "PUT",
                           .headers = encryption_headers(config_.options().encryption),
                           .upload = &content},
                  .payload_sha256 = in_hex(hash_of(content, Hash::Kind::sha256))};
  Headers& headers = request.http.headers;
  headers["content-md5"] = in_base64(hash_of(content, Hash::Kind::md5));
  headers[writer_header] = writer;
  if (mode != PutMode::overwrite) headers["if-none-match"] = "*";

  PutResult result = PutResult::written;
  send(request, [&](HttpReply& reply, Backoff& /*backoff*/) {
    if (reply.status == 412 && mode != PutMode::overwrite) result = PutResult::taken;
    if (mode == PutMode::probe && is_not_implemented(reply)) result = PutResult::condition_refused;
    return reply.is_ok() || result != PutResult::written;
  });
  return result;
}

void Bucket::remove(const std::string& key, const std::string& etag) {
  Request request{.permission = "s3:DeleteObject", .key = key, .http = {.method = "DELETE"}};
  if (!etag.empty()) request.http.headers["if-match"] = etag;
  bool lacks_conditions = false;
  send(request, [&](HttpReply& reply, Backoff& /*backoff*/) {
    lacks_conditions = !etag.empty() && is_not_implemented(reply);
    return reply.is_ok() || reply.status == 404 || reply.status == 412 || lacks_conditions;
  });
  if (lacks_conditions) remove(key, "");
}

std::optional<HttpReply> Bucket::head_reply(const std::string& key, bool accepts_gzip) {
  Request request{.permission = "s3:GetObject",
                  .key = key,
                  .http = {.method = "HEAD", .accepts_gzip = accepts_gzip}};
  std::optional<HttpReply> found;
  send(request, [&](HttpReply& reply, Backoff& /*backoff*/) {
    if (reply.is_ok()) found = reply;
    return reply.is_ok() || reply.status == 404;
  });
  return found;
}

void Bucket::send(Request& request, const std::function<bool(HttpReply&, Backoff&)>& settle) {
  if (request.payload_sha256.empty()) request.payload_sha256 = in_hex(sha256(""));
  Backoff backoff(config_.max_attempts(), stop_, hurry_);
  // A new region or new credentials are tried at once. The count is limited, because a store could
  // ask for such corrections for ever.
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
    if (!is_worth_retrying || !backoff.wait()) {
      throw refusal_of(reply, request.permission, credentials, config_.options());
    }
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
  http.hurry = hurry_;
  http.headers["host"] = address.host;
  if (config_.options().requester_pays) http.headers["x-amz-request-payer"] = "requester";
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

// Only the region is taken from a redirect, because following its Location could send our session
// token to any host.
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
