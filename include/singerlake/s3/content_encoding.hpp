#pragma once

#include <memory>
#include <string_view>

#include "singerlake/base/bytes.hpp"

namespace singerlake {

// An object with "Content-Encoding: gzip" may be one of four things:
//
//   a.singer.gz   stored as it is, where the header only describes the file's own compression;
//   a.singer      gzipped on upload, as `gsutil cp -Z` does;
//   a.singer.zst  gzipped on upload too, so that it has two layers;
//   any file      not gzipped at all, because the header was set by mistake.
//
// We always fetch the stored bytes, whose size and offsets the listing describes. A chunk's reader
// removes one layer of compression by itself, so only a second layer has to be removed here. Files
// that are not named as chunks are unpacked too, so that the listing can see what they hold.

// Whether a Content-Encoding header names gzip.
bool names_gzip(std::string_view content_encoding);

// Whether the object, which has that header, needs unpacking before its reader sees it.
bool needs_unpacking(std::string_view key, std::string_view first_bytes);

// Damage to the gzip layer is thrown as ErrorKind::damaged.
std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> stored);

}  // namespace singerlake
