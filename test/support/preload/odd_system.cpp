// Preloaded into a program, this makes the system behave as the one named by ODD_SYSTEM does.
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace {

bool is_system(std::string_view name) {
  const char* chosen =
      std::getenv("ODD_SYSTEM");  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return chosen != nullptr && name == chosen;
}

template <typename... Arguments>
int call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

int fail_with(int cause) {
  errno = cause;
  return -1;
}

// With KILL_AT=N, the process gets SIGKILL just before its Nth change to a disk or a bucket. The
// headers of std::atomic and of raise() would clash with pthread_create() below.
void count_change() {
  constexpr int sigkill = 9;
  static long changes = 0;
  const char* limit = std::getenv("KILL_AT");  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  if (limit != nullptr &&
      __atomic_add_fetch(&changes, 1, __ATOMIC_RELAXED) == std::strtol(limit, nullptr, 10))
    call_real("raise", sigkill);
}

}  // namespace

extern "C" {

// gcsfuse uploads a file when it is closed, and here fails for all but the smallest.
int close(int descriptor) {
  struct stat status{};
  const bool fails =
      is_system("gcsfuse") && (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY &&
      ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 10;
  const int result = call_real("close", descriptor);
  return fails ? fail_with(EIO) : result;
}

// NFS repeats a request whose reply was lost, and the repeat finds the new name taken.
int link(const char* from, const char* to) noexcept {
  count_change();
  if (is_system("mountpoint-s3")) return fail_with(EPERM);
  const int result = call_real("link", from, to);
  const bool loses_reply = is_system("nfs") && !std::string_view(to).ends_with("-2.singer.bz2");
  return loses_reply ? fail_with(EEXIST) : result;
}

int unlink(const char* path) noexcept {
  count_change();
  return call_real("unlink", path);
}

ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  const std::string_view request(static_cast<const char*>(bytes), size);
  if (request.starts_with("PUT /") || request.starts_with("DELETE /")) count_change();
  return call_real("send", socket, bytes, size, flags);
}

int rename(const char* from, const char* to) noexcept {
  return is_system("mountpoint-s3") ? fail_with(ENOSYS) : call_real("rename", from, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  return is_system("mountpoint-s3")
             ? fail_with(EINVAL)
             : call_real("renameat2", from_folder, from, to_folder, to, flags);
}

// Every btrfs subvolume has the inode number 256, and over NFS they share a device too.
int fstat(int descriptor, struct stat* status) noexcept {
  const int result = call_real("fstat", descriptor, status);
  if (is_system("btrfs") && result == 0 && S_ISDIR(status->st_mode)) status->st_ino = 256;
  return result;
}

int statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) noexcept {
  const int result = call_real("statx", folder, path, flags, mask, status);
  if (is_system("btrfs") && result == 0 && S_ISDIR(status->stx_mode)) status->stx_ino = 256;
  return result;
}

// A container at its limit of processes has room for only a few threads.
int pthread_create(void* thread, const void* attributes, void* (*start)(void*),
                   void* argument) noexcept {
  static int started = 0;
  if (is_system("few-threads") && ++started > 3) return EAGAIN;
  return call_real("pthread_create", thread, attributes, start, argument);
}
}
