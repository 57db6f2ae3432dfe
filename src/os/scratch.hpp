#pragma once

#include <cstdint>
#include <string>

#include "os/file.hpp"

// System calls for the files and folders that last only while a job runs.
namespace linemill::os {

// One that only its owner can enter.
void make_private_folder(const std::string& path);
// One that may be there already.
void make_folder(const std::string& path, mode_t mode);
// A file, or a folder with all that is in it. Links are not followed.
void remove_tree(const std::string& path);
// It must be empty.
void try_remove_folder(const std::string& path) noexcept;

// Gives back the disk space of bytes that nobody will read again, if the file system can.
void try_discard(const File& file, std::uint64_t offset, std::uint64_t size);

// Syncs every file on the file system of this one.
void sync_file_system(const File& file);

}  // namespace linemill::os
