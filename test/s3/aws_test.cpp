#include <atomic>
#include <latch>
#include <thread>

#include "singerlake/base/hash.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/s3/address.hpp"
#include "singerlake/s3/credential_endpoints.hpp"
#include "singerlake/s3/signer.hpp"
#include "singerlake/s3/subprocess.hpp"
#include "singerlake/s3/xml.hpp"

#include "support/memory_store.hpp"
#include "support/temp_folder.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

namespace {

AwsConfig config_of(Variables variables, S3Options options = {}) {
  variables.insert({"HOME", "/nonexistent"});
  return {std::move(options), std::move(variables)};
}

std::string signature_of(std::string_view method, const std::string& key, const Query& query,
                         Headers headers, std::string_view payload = "") {
  headers["host"] = "examplebucket.s3.amazonaws.com";
  sign({method, '/' + uri_encode(key, "/"), to_query_string(query), in_hex(sha256(payload))},
       headers, {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}, "us-east-1",
       parse_time("2013-05-24", TimeZone()).value_or(ParsedTime()).instant);
  return headers["authorization"].substr(headers["authorization"].rfind('=') + 1);
}

}  // namespace

// The four examples in the S3 API reference, under "Signature Calculations for the Authorization
// Header".
TEST_CASE("the signer gives AWS's published signatures", "[s3]") {
  CHECK(signature_of("GET", "test.txt", {}, {{"range", "bytes=0-9"}}) ==
        "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
  CHECK(signature_of("PUT", "test$file.text", {},
                     {{"date", "Fri, 24 May 2013 00:00:00 GMT"},
                      {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
                     "Welcome to Amazon S3.") ==
        "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
  CHECK(signature_of("GET", "", {{"lifecycle", ""}}, {}) ==
        "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
  CHECK(signature_of("GET", "", {{"prefix", "J"}, {"max-keys", "2"}}, {}) ==
        "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

TEST_CASE("a bucket is addressed by host or by path", "[s3]") {
  const auto url = [](const AwsConfig& config, const char* bucket, const char* key) {
    return address_of(config, config.region(), bucket, key).url();
  };
  CHECK(url(config_of({}), "lake", "a b/c+é%") ==
        "https://lake.s3.us-east-1.amazonaws.com/a%20b/c%2B%C3%A9%25");
  CHECK(url(config_of({}), "lake", "") == "https://lake.s3.us-east-1.amazonaws.com/");
  CHECK(url(config_of({{"AWS_REGION", "cn-north-1"}}), "my.lake", "k") ==
        "https://s3.cn-north-1.amazonaws.com.cn/my.lake/k");
  const Variables endpoints{{"AWS_ENDPOINT_URL", "http://all"},
                            {"AWS_ENDPOINT_URL_S3", "http://s3:9000/base/"}};
  CHECK(url(config_of(endpoints), "lake", "") == "http://s3:9000/base/lake");
  CHECK(url(config_of(endpoints, {.endpoint_url = "https://own"}), "lake", "k") ==
        "https://own/lake/k");
}

TEST_CASE("text that would change an address is refused, and not quoted", "[s3]") {
  for (const char* url : {"s3://", "s3://id:hush@lake/a", "s3://lake?hush", "s3://../hush"}) {
    const std::string error = error_of([&] { S3Url::parse(url); });
    CHECK_HOLDS(error, "s3://BUCKET/PREFIX");
    CHECK(error.find("hush") == std::string::npos);
  }
  CHECK_HOLDS(error_of([] { config_of({{"AWS_REGION", "x.example/"}}).region(); }),
              "not the name of a region");
  for (const char* url : {"minio:9000", "file:///etc", "http://id:hush@minio"}) {
    CHECK_HOLDS(error_of([&] { config_of({}, {url}).endpoint_url("s3"); }),
                "http[s]://HOST[:PORT].");
  }
}

TEST_CASE("credentials are asked for at AWS's addresses", "[s3]") {
  CHECK(sts_url(config_of({{"AWS_REGION", "eu-west-1"}})) ==
        "https://sts.eu-west-1.amazonaws.com/");
  CHECK(instance_url(config_of({})) == "http://169.254.169.254");
  CHECK(instance_url(config_of({{"AWS_EC2_METADATA_DISABLED", "True"}})).empty());
  CHECK(instance_url(config_of({{"AWS_IMDS_USE_IPV6", "true"}})) == "http://[fd00:ec2::254]");
  const TempFolder home;
  home.write(".aws/config", "[default]\nec2_metadata_service_endpoint = http://127.0.0.1:1338/");
  CHECK(instance_url(config_of({{"HOME", home.path()}})) == "http://127.0.0.1:1338");
  CHECK(container_url(config_of({})).empty());
  CHECK(container_url(config_of({{"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/x"}})) ==
        "http://169.254.170.2/v2/x");
  for (const char* url : {"http://example.com/", "http://127.0.0.1.example.com/",
                          "http://127.0.0.1:80@example.com/", "http://127.0.0.1.1.1/"}) {
    CHECK_HOLDS(
        error_of([&] { container_url(config_of({{"AWS_CONTAINER_CREDENTIALS_FULL_URI", url}})); }),
        "must use https");
  }
}

TEST_CASE("the shared files are read as people write them", "[s3]") {
  const TempFolder home;
  home.write(".aws/config",
             "\xEF\xBB\xBF[default]\r\nregion=a\r\n\r\n[ profile  dev ] ; work\r\n# region = no\r\n"
             "s3 =\r\n  addressing_style = virtual\r\nRegion = eu-west-1\r\nkey = config\r\n");
  home.write(".aws/credentials", "[dev]\nkey = a=b\n[other]\nkey = c");
  const AwsConfig dev = config_of({{"HOME", home.path()}, {"AWS_PROFILE", "dev"}});
  CHECK(dev.region() == "eu-west-1");
  CHECK(dev.in_profile("s3.addressing_style") == "virtual");
  CHECK(dev.in_profile("key") == "a=b");
  CHECK(config_of({{"HOME", home.path()}}).region() == "a");
  CHECK_HOLDS(error_of([&] { config_of({{"HOME", home.path()}}, {.profile = "prod"}); }),
              "'prod' is in neither");
  CHECK(split_words(R"(/a\ b "c d"  'e\' $(f); "")") == Strings{"/a b", "c d", "e\\", "$(f);", ""});
}

TEST_CASE("credentials are refreshed before they expire, and kept while that fails", "[s3]") {
  StringSink sink;
  Log log(sink, "test");
  int fetches = 0;
  CredentialCache cache(
      [&] {
        if (++fetches > 2) throw Error(ErrorKind::io, "down");
        return Credentials{std::to_string(fetches), "secret", "",
                           Instant{std::int64_t{3600} * fetches}};
      },
      log);
  CHECK(cache.get({0}).key_id == "1");
  CHECK(cache.get({3299}).key_id == "1");
  CHECK(cache.get({3300}).key_id == "2");
  CHECK(cache.get({7000}).key_id == "2");
  CHECK_HOLDS(sink.text, "until they expire: down");
  CHECK(error_of([&] { cache.get({7200}); }) == "down");
}

TEST_CASE("threads that wait for credentials share one failure", "[s3]") {
  StringSink sink;
  Log log(sink, "test");
  std::atomic<int> fetches = 0;
  std::latch all_asking(8);
  CredentialCache cache(
      [&]() -> Credentials {
        ++fetches;
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        throw Error(ErrorKind::io, "down");
      },
      log);
  std::atomic<int> failures = 0;
  WorkerPool(8).for_each_index(8, [&](std::size_t /*index*/, std::size_t /*worker*/) {
    all_asking.arrive_and_wait();
    try {
      cache.get({0});
    } catch (const Error&) {
      ++failures;
    }
  });
  CHECK(failures == 8);
  CHECK(fetches < 8);
}

TEST_CASE("keys are decoded only where the page says that they are encoded", "[s3]") {
  const auto key_in = [](const std::string& more) {
    const auto page = parse_list_page(
        "<ListBucketResult><IsTruncated>false</IsTruncated>" + more +
        "<Contents><Key>a+b%2B&amp;</Key><Size>1</Size><LastModified>2024-03-01T00:00:00.000Z"
        "</LastModified></Contents></ListBucketResult>");
    return page ? page->objects.at(0).key : "broken";
  };
  CHECK(key_in("") == "a+b%2B&");
  CHECK(key_in("<EncodingType>url</EncodingType>") == "a b+&");
  CHECK(key_in("<Contents/>") == "broken");
  CHECK_FALSE(parse_list_page("<html>Welcome</html>"));
}

}  // namespace singerlake::testing
