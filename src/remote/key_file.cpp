#include "remote/key_file.hpp"

#include <fcntl.h>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "os/call.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"

namespace linemill::remote {
namespace {

// Whoever sees one handshake can try keys at leisure, so a password is no key.
constexpr std::size_t kShortestKey = 16;
constexpr std::size_t kLongestKey = 4096;

// A link fails where a rename would replace the key that another server has just begun to use.
void make_key_file(const std::string& path) {
  const std::string draft = fmt::format("{}.{:016x}", path, os::random_number());
  const os::File file = os::File::try_open(draft, O_CREAT | O_EXCL | O_WRONLY, 0600, path);
  if (!file.is_open()) os::throw_errno(path, "create");
  try {
    file.write({make_secret(), "\n"});
    file.sync();
    os::link(file, path);
  } catch (const Error&) {
    if (!os::status_of(path)) {
      os::try_remove(draft);
      throw;
    }
  }
  os::try_remove(draft);
}

}  // namespace

std::string make_secret() {
  std::string secret;
  while (secret.size() < 64) secret += fmt::format("{:016x}", os::random_number());
  return secret;
}

std::string read_key(const std::string& path) {
  const os::File file = os::File::open(path, O_RDONLY | O_NOCTTY);
  std::string key(kLongestKey + 1, '\0');
  std::size_t size = 0;
  while (const std::size_t got = file.read(std::span(key).subspan(size))) {
    size += got;
    if (size > kLongestKey) fail("{}: a key file has at most {} bytes", path, kLongestKey);
  }
  key.resize(size);

  constexpr const char* kBlanks = " \t\r\n";
  if (key.starts_with(kByteOrderMark)) key.erase(0, kByteOrderMark.size());
  key.erase(key.find_last_not_of(kBlanks) + 1).erase(0, key.find_first_not_of(kBlanks));
  if (key.size() < kShortestKey) {
    fail("{}: a key has at least {} bytes; linemill serve makes one if its --key-file is missing",
         path, kShortestKey);
  }
  return key;
}

std::string read_or_make_key(const std::string& path) {
  if (!os::status_of(path)) make_key_file(path);
  return read_key(path);
}

}  // namespace linemill::remote
