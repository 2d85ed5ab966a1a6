#include "singerlake/store/local_store.hpp"

#include <algorithm>

#include "support/temp_folder.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

Strings keys_in(const Store& store) {
  Strings keys;
  store.list([&](std::string_view key) { keys.emplace_back(key); });
  std::ranges::sort(keys);
  return keys;
}

}  // namespace

TEST_CASE("a listing leaves out hidden files, and takes each linked folder once", "[store]") {
  const TempFolder lake;
  const TempFolder elsewhere;
  for (const char* key : {"top", "z/deep/file", ".hidden", ".git/file"}) lake.write(key, "");
  elsewhere.write("far", "");
  std::filesystem::create_directory_symlink(elsewhere.path(), lake.path() + "/link");
  std::filesystem::create_directory_symlink(lake.path() + "/z", lake.path() + "/alias");
  std::filesystem::create_directory_symlink(lake.path(), lake.path() + "/z/loop");
  CHECK(keys_in(LocalStore(lake.path())) == Strings{"link/far", "top", "z/deep/file"});
}

TEST_CASE("one file can be a store", "[store]") {
  const TempFolder folder;
  folder.write("other", "");
  const LocalStore store(folder.write("messages.jsonl", "abc"));
  CHECK(keys_in(store) == Strings{"messages.jsonl"});
  CHECK(store.root() == folder.path());

  std::string bytes(10, ' ');
  CHECK(store.open("messages.jsonl", store.stat("messages.jsonl"))->read(bytes) == 3);
  CHECK(bytes.starts_with("abc"));
}

TEST_CASE("a file that changed or went is an error", "[store]") {
  const TempFolder folder;
  const std::string path = folder.write("a", "abc");
  const LocalStore store(folder.path());
  const FileStat stat = store.stat("a");
  folder.write("a", "abcd");
  CHECK_HOLDS(error_of([&] { store.open("a", stat); }), "changed after");
  std::filesystem::remove(path);
  CHECK_HOLDS(error_of([&] { store.open("a", stat); }), "No such file");
  CHECK_HOLDS(error_of([&] { const LocalStore gone(path); }), "Set lake to");
  CHECK_HOLDS(error_of([] { const LocalStore device("/dev/null"); }), "a pipe or a device");
}

}  // namespace singerlake::testing
