#include "os/paths.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/call.hpp"

namespace linemill::os {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

void copy_extended_attributes(const std::string& path, const File& file) {
  // An access list inherited from the folder would let in users whom the old file kept out.
  attempt("remove attribute", [&] { return fremovexattr(file.descriptor(), kAccessList); });

  std::vector<char> names(XATTR_LIST_MAX);
  const auto size = attempt("list attributes",
                            [&] { return listxattr(path.c_str(), names.data(), names.size()); });
  if (size < 0 && errno != ENOTSUP) throw_errno(path, "list attributes");
  std::vector<char> value(size > 0 ? XATTR_SIZE_MAX : 0);
  for (const char* name = names.data(); name - names.data() < size; name += std::strlen(name) + 1) {
    const auto copied = attempt("copy attribute", [&]() -> ssize_t {
      const auto length = getxattr(path.c_str(), name, value.data(), value.size());
      return length < 0 ? length : fsetxattr(file.descriptor(), name, value.data(), length, 0);
    });
    // The security and trusted namespaces belong to the system, which may refuse them.
    const bool refused = errno == EPERM || errno == EACCES || errno == ENOTSUP;
    if (copied < 0 && (!refused || std::strcmp(name, kAccessList) == 0)) {
      throw_errno(path, fmt::format("copy attribute {}", name));
    }
  }
}

}  // namespace

std::optional<Status> status_of(const std::string& path) {
  Status status{};
  if (attempt("inspect", [&] { return stat(path.c_str(), &status); }) == 0) return status;
  if (errno != ENOENT) throw_errno(path, "open");
  return std::nullopt;
}

std::optional<int> descriptor_named(const std::string& path) {
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view prefix : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(prefix)) continue;
    if (const auto number = parse_count(path.substr(prefix.size()))) return *number;
  }
  return std::nullopt;
}

std::string follow_links(std::string path) {
  constexpr int kLongestChain = 40;
  for (int hop = 0; hop < kLongestChain; ++hop) {
    if (descriptor_named(path)) return path;
    std::string target(PATH_MAX, '\0');
    const auto size =
        attempt("read link", [&] { return readlink(path.c_str(), target.data(), target.size()); });
    if (size < 0 && (errno == EINVAL || errno == ENOENT)) return path;
    if (size < 0) throw_errno(path, "open");
    target.resize(size);
    path = target.starts_with('/') ? target : fmt::format("{}/{}", folder_of(path), target);
  }
  errno = ELOOP;
  throw_errno(path, "open");
}

std::string real_path(const std::string& path) {
  std::string real(PATH_MAX, '\0');
  require("resolve", path, [&] { return realpath(path.c_str(), real.data()) != nullptr ? 0 : -1; });
  real.resize(real.find('\0'));
  return real;
}

std::string contents_of(const File& file) {
  std::string bytes(file.status().st_size, '\0');
  bytes.resize(file.read_at(bytes, 0));
  return bytes;
}

std::string proc_path(const File& file) {
  return fmt::format("/proc/self/fd/{}", file.descriptor());
}

std::string folder_of(const std::string& path) {
  const auto slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

void list_folder(const std::string& path, const std::function<void(std::string_view)>& visit) {
  std::unique_ptr<DIR, int (*)(DIR*)> folder(nullptr, closedir);
  require("list", path, [&] {
    folder.reset(opendir(path.c_str()));
    return folder ? 0 : -1;
  });
  for (;;) {
    const dirent* entry = nullptr;
    require("list", path, [&] {
      errno = 0;
      entry = readdir(folder.get());
      return errno == 0 ? 0 : -1;
    });
    if (entry == nullptr) return;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(name);
  }
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  list_folder(folder, [&](std::string_view name) { names.emplace_back(name); });
  std::ranges::sort(names);
  return names;
}

void require_writable(const std::string& path) {
  require("replace", path, [&] { return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS); });
}

void link(const File& file, const std::string& path) {
  require("link", file.name(), [&] {
    return linkat(AT_FDCWD, proc_path(file).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW);
  });
}

bool can_link(const File& file) {
  return attempt("inspect", [&] { return access(proc_path(file).c_str(), F_OK); }) == 0;
}

void rename(const std::string& from, const std::string& to) {
  require("rename", to, [&] { return std::rename(from.c_str(), to.c_str()); });
}

void remove(const std::string& path) {
  require("remove", path, [&] { return unlink(path.c_str()); });
}

void try_remove(const std::string& path) noexcept {
  attempt("remove", [&] { return unlink(path.c_str()); });
}

void sync_folder(const std::string& path) {
  const File folder = File::try_open(path, O_RDONLY | O_DIRECTORY, 0, path);
  // A drop folder cannot be opened, and some file systems cannot sync a folder at all.
  if (!folder.is_open() && errno == EACCES) return;
  if (!folder.is_open() ||
      (attempt("sync",
               [&] { return announce_sync(folder.descriptor()), fsync(folder.descriptor()); }) !=
           0 &&
       errno != EINVAL)) {
    throw_errno(path, "sync");
  }
}

void set_mode(const File& file, mode_t mode) {
  if ((file.status().st_mode & ALLPERMS) == mode) return;
  require("set mode", file.name(), [&] { return fchmod(file.descriptor(), mode); });
}

void copy_attributes(const std::string& path, const File& file) {
  const auto old = status_of(path);
  if (!old) return;
  const int descriptor = file.descriptor();
  const auto try_chown = [&](uid_t user, gid_t group) {
    if (attempt("set owner", [&] { return fchown(descriptor, user, group); }) == 0) return true;
    if (errno != EPERM && errno != EINVAL && errno != ENOTSUP) throw_errno(path, "set owner");
    return false;
  };
  mode_t mode = old->st_mode & ALLPERMS;
  if (!try_chown(old->st_uid, -1)) mode &= ~S_ISUID;
  // The group's rights were meant for the old group; another gets what everybody has.
  if (!try_chown(-1, old->st_gid)) mode = (mode & ~(S_ISGID | S_IRWXG)) | (mode & S_IRWXO) << 3;
  copy_extended_attributes(path, file);
  set_mode(file, mode);
}

}  // namespace linemill::os
