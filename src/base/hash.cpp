#include "singerlake/base/hash.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <endian.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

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

// A mask hashes a short value for each record, and OpenSSL's own HMAC spends as long on allocating,
// padding and wiping as on hashing. So this follows RFC 2104, and gives OpenSSL only whole blocks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using Sha256Value = std::array<char, SHA256_DIGEST_LENGTH>;

// `state` must have hashed exactly one block. The padding is that of FIPS 180-4, section 5.1.1.
[[gnu::always_inline]] inline void finish_sha256(SHA256_CTX state, std::string_view rest,
                                                 Sha256Value& value) {
  const std::uint64_t bit_count = htobe64(8 * (SHA256_CBLOCK + rest.size()));
  for (; rest.size() >= SHA256_CBLOCK; rest.remove_prefix(SHA256_CBLOCK))
    SHA256_Transform(&state, as_unsigned(rest));
  std::array<unsigned char, SHA256_CBLOCK> block{};
  std::copy(rest.begin(), rest.end(), reinterpret_cast<char*>(block.data()));
  block[rest.size()] = 0x80;
  constexpr std::size_t place_of_count = SHA256_CBLOCK - sizeof bit_count;
  if (rest.size() >= place_of_count) {
    SHA256_Transform(&state, block.data());
    block = {};
  }
  std::memcpy(block.data() + place_of_count, &bit_count, sizeof bit_count);
  SHA256_Transform(&state, block.data());
  for (SHA_LONG& word : state.h) word = htobe32(word);
  std::memcpy(value.data(), &state.h, value.size());
}

}  // namespace

struct Hmac::Context {
  SHA256_CTX inner{};  // These two have hashed the padded key.
  SHA256_CTX outer{};
  Sha256Value value{};
};

Hmac::Hmac(const std::string& key) : context_(std::make_unique<Context>()) {
  const auto start = [&](SHA256_CTX& state, char pad) {
    std::string block = key.size() > SHA256_CBLOCK ? sha256(key) : key;
    block.resize(SHA256_CBLOCK);
    for (char& byte : block) byte = static_cast<char>(byte ^ pad);
    SHA256_Init(&state);
    SHA256_Update(&state, block.data(), block.size());
  };
  start(context_->inner, 0x36);
  start(context_->outer, 0x5C);
}

Hmac::~Hmac() = default;

std::string_view Hmac::of(std::string_view bytes) {
  Sha256Value& value = context_->value;
  finish_sha256(context_->inner, bytes, value);
  finish_sha256(context_->outer, {value.data(), value.size()}, value);
  return {value.data(), value.size()};
}

#pragma GCC diagnostic pop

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
