#pragma once

#include <chrono>
#include <string>

namespace singerlake {

// The server-side encryption to ask for in each PUT.
struct Encryption {
  std::string algorithm;   // As S3 spells it. If it is empty, the bucket's default applies.
  std::string kms_key_id;  // If it is empty, KMS uses the account's default key for S3.

  // Takes the values of s3_sse and s3_sse_kms_key_id. Throws ErrorKind::usage if they are wrong.
  static Encryption from_settings(const std::string& sse, const std::string& kms_key_id);

  bool uses_kms() const { return algorithm.starts_with("aws:kms"); }
};

// Our own s3_* settings. Where one is empty, AWS's variables and files decide.
struct S3Options {
  std::string endpoint_url;
  std::string region;
  std::string profile;
  std::chrono::duration<double> timeout{30};
  Encryption encryption;
  bool requester_pays = false;
};

}  // namespace singerlake
