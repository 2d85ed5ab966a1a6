#include "singerlake/s3/options.hpp"

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {

Encryption Encryption::from_settings(const std::string& sse, const std::string& kms_key_id) {
  Encryption encryption{to_lower(sse), std::string(trimmed(kms_key_id))};
  if (!is_one_of(encryption.algorithm, {"", "aes256", "aws:kms", "aws:kms:dsse"})) {
    throw Error(ErrorKind::usage, "s3_sse must be AES256, aws:kms or aws:kms:dsse");
  }
  if (encryption.algorithm == "aes256") encryption.algorithm = "AES256";
  if (encryption.kms_key_id.empty()) return encryption;

  if (encryption.algorithm.empty()) encryption.algorithm = "aws:kms";
  if (encryption.uses_kms()) return encryption;
  throw Error(ErrorKind::usage,
              "s3_sse is AES256, which uses no KMS key, but s3_sse_kms_key_id is set")
      .with_remedy("Set s3_sse to aws:kms, or remove s3_sse_kms_key_id");
}

}  // namespace singerlake
