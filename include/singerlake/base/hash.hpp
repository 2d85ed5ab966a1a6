#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "singerlake/base/bytes.hpp"

namespace singerlake {

// Computes a hash piece by piece, with OpenSSL. The hashes here are raw bytes, not hexadecimal.
class Hash : public ByteSink {
 public:
  enum class Kind : std::uint8_t { md5, sha256 };

  explicit Hash(Kind kind);
  ~Hash() override;

  void write(std::string_view bytes) override;
  std::string finish();

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

// Computes the HMAC-SHA256 of many values under one key, which it has to prepare only once.
class Hmac {
 public:
  explicit Hmac(const std::string& key);
  ~Hmac();

  // The result is valid until the next call.
  std::string_view of(std::string_view bytes);

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

std::string sha256(std::string_view bytes);
std::string hmac_sha256(const std::string& key, std::string_view bytes);

void append_in_hex(std::string& out, std::string_view bytes);
std::string in_hex(std::string_view bytes);
std::string in_base64(std::string_view bytes);

}  // namespace singerlake
