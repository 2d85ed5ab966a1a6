#include "singerlake/s3/hash.hpp"

#include <array>

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "singerlake/base/error.hpp"

namespace singerlake {
namespace {

using HashValue = std::array<unsigned char, EVP_MAX_MD_SIZE>;

const unsigned char* as_unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

void check_hashing(bool succeeded) {
  if (!succeeded) {
    throw Error(ErrorKind::io, "OpenSSL refuses to compute SHA-256 or MD5")
        .with_remedy("Check that OpenSSL's configuration allows both; its FIPS mode forbids MD5");
  }
}

}  // namespace

struct Hash::Context {
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

Hash::Hash(Kind kind) : context_(std::make_unique<Context>()) {
  check_hashing(
      context_->state &&
      EVP_DigestInit(context_->state.get(), kind == Kind::md5 ? EVP_md5() : EVP_sha256()) == 1);
}

Hash::~Hash() = default;

void Hash::write(std::string_view bytes) {
  check_hashing(EVP_DigestUpdate(context_->state.get(), bytes.data(), bytes.size()) == 1);
}

std::string Hash::finish() {
  HashValue value{};
  unsigned size = 0;
  check_hashing(EVP_DigestFinal(context_->state.get(), value.data(), &size) == 1);
  return {value.begin(), value.begin() + size};
}

std::string sha256(std::string_view bytes) {
  Hash hash(Hash::Kind::sha256);
  hash.write(bytes);
  return hash.finish();
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  HashValue value{};
  unsigned size = 0;
  check_hashing(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_unsigned(bytes),
                     bytes.size(), value.data(), &size) != nullptr);
  return {value.begin(), value.begin() + size};
}

std::string in_hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

std::string in_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), as_unsigned(bytes),
                              static_cast<int>(bytes.size())));
  return text;
}

}  // namespace singerlake
