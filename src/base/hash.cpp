#include "singerlake/base/hash.hpp"

#include <array>

#include <openssl/evp.h>
#include <openssl/params.h>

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

struct Hmac::Context {
  std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> kind{EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                         EVP_MAC_free};
  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> state{
      kind ? EVP_MAC_CTX_new(kind.get()) : nullptr, EVP_MAC_CTX_free};
  HashValue value{};
};

Hmac::Hmac(const std::string& key) : context_(std::make_unique<Context>()) {
  std::string digest = "SHA256";
  const std::array settings{OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0),
                            OSSL_PARAM_construct_end()};
  check_hashing(context_->state && EVP_MAC_init(context_->state.get(), as_unsigned(key), key.size(),
                                                settings.data()) == 1);
}

Hmac::~Hmac() = default;

std::string_view Hmac::of(std::string_view bytes) {
  EVP_MAC_CTX* const state = context_->state.get();
  HashValue& value = context_->value;
  std::size_t size = 0;
  check_hashing(EVP_MAC_init(state, nullptr, 0, nullptr) == 1 &&
                EVP_MAC_update(state, as_unsigned(bytes), bytes.size()) == 1 &&
                EVP_MAC_final(state, value.data(), &size, value.size()) == 1);
  return {reinterpret_cast<const char*>(value.data()), size};
}

std::string hmac_sha256(const std::string& key, std::string_view bytes) {
  return std::string(Hmac(key).of(bytes));
}

void append_in_hex(std::string& out, std::string_view bytes) {
  // Unlike a table of digits, this arithmetic lets the compiler convert many bytes at once.
  const auto digit = [](int value) {
    return static_cast<char>(value + (value < 10 ? '0' : 'a' - 10));
  };
  out.resize(out.size() + (2 * bytes.size()));
  char* next = out.data() + out.size() - (2 * bytes.size());
  for (const char byte : bytes) {
    *next++ = digit((byte >> 4) & 15);
    *next++ = digit(byte & 15);
  }
}

std::string in_hex(std::string_view bytes) {
  std::string text;
  append_in_hex(text, bytes);
  return text;
}

std::string in_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), as_unsigned(bytes),
                              static_cast<int>(bytes.size())));
  return text;
}

}  // namespace singerlake
