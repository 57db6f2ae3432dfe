#include "os/scratch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "os/call.hpp"
#include "os/paths.hpp"

namespace linemill::os {

void make_private_folder(const std::string& path) {
  require("create", path, [&] { return mkdir(path.c_str(), 0700); });
}

void make_folder(const std::string& path, mode_t mode) {
  if (attempt("create", [&] { return mkdir(path.c_str(), mode); }) != 0 && errno != EEXIST) {
    throw_errno(path, "create");
  }
}

void remove_tree(const std::string& path) {
  if (attempt("remove", [&] { return unlink(path.c_str()); }) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) throw_errno(path, "remove");
  const std::string prefix = path + '/';
  for (const std::string& name : names_in(path)) remove_tree(prefix + name);
  require("remove", path, [&] { return rmdir(path.c_str()); });
}

void try_remove_folder(const std::string& path) noexcept {
  attempt("remove", [&] { return rmdir(path.c_str()); });
}

void try_discard(const File& file, std::uint64_t offset, std::uint64_t size) {
  attempt("discard", [&] {
    return fallocate(file.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                     static_cast<off_t>(offset), static_cast<off_t>(size));
  });
}

void sync_file_system(const File& file) {
  require("sync", file.name(),
          [&] { return announce_sync(kWholeFileSystem), syncfs(file.descriptor()); });
}

}  // namespace linemill::os
