#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/file.hpp"

// System calls on names in the file system.
namespace linemill::os {

// Follows symbolic links. Empty if nothing has that name.
std::optional<Status> status_of(const std::string& path);

// The inherited descriptor that a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> descriptor_named(const std::string& path);

// Where a chain of symbolic links ends, whether or not a file is there.
std::string follow_links(std::string path);

// Absolute, and without links. The file must exist.
std::string real_path(const std::string& path);

// All of a small regular file.
std::string contents_of(const File& file);

// A path to an open file, whatever has become of its name.
std::string proc_path(const File& file);

std::string folder_of(const std::string& path);
// What follows the last slash.
std::string name_of(const std::string& path);

// Calls `visit` with each name in the folder.
void list_folder(const std::string& path, const std::function<void(std::string_view)>& visit);
// Sorted.
std::vector<std::string> names_in(const std::string& folder);

void require_writable(const std::string& path);

// Gives a name to a file that was opened with O_TMPFILE.
void link(const File& file, const std::string& path);
// Whether link() can work: it goes through /proc, which a chroot may lack.
bool can_link(const File& file);

void rename(const std::string& from, const std::string& to);
void remove(const std::string& path);
// For cleaning up, when there is already an error to report.
void try_remove(const std::string& path) noexcept;

// Makes the folder's renames durable.
void sync_folder(const std::string& path);

void set_mode(const File& file, mode_t mode);

// Gives `file` the mode, owner and extended attributes of `path`, as far as this user may. It
// never ends up open to more people than `path` is.
void copy_attributes(const std::string& path, const File& file);

}  // namespace linemill::os
