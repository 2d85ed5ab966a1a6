#include "singerlake/s3/libcurl.hpp"

#include <string>

#include <dlfcn.h>

#include "singerlake/base/error.hpp"

namespace singerlake {
namespace {

void* checked(void* result) {
  if (result != nullptr) return result;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  const std::string cause = ::dlerror();
  throw Error(ErrorKind::io, "S3 needs libcurl, which cannot be loaded: " + cause)
      .with_remedy("Install libcurl 7.68 or later; on Debian, the package is libcurl4");
}

}  // namespace

void* Libcurl::load() {
  return checked(::dlopen("libcurl.so.4", RTLD_LAZY));
}

Libcurl::Symbol Libcurl::find(const char* name) const {
  return {checked(::dlsym(library_, name))};
}

const Libcurl& libcurl() {
  static const Libcurl functions;
  return functions;
}

}  // namespace singerlake
