#include "io/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "io/file_reader.hpp"
#include "os/call.hpp"
#include "os/paths.hpp"

namespace linemill {
namespace {

std::optional<int> inherited_descriptor(const std::string& path) {
  return path == "-" ? STDIN_FILENO : os::descriptor_named(path);
}

os::File open_file(const Input& input) {
  const auto descriptor = inherited_descriptor(input.path);
  if (descriptor) return os::File::duplicate(*descriptor, input.name);
  // Without O_NONBLOCK, opening a FIFO would wait for its writer where nothing can stop it.
  return os::File::open(input.path, O_RDONLY | O_NOCTTY | (input.is_at_hand() ? 0 : O_NONBLOCK));
}

// Reads more only while `first` could still be the start of `prefix`, so that a slow pipe's short
// first line is not held back.
bool begins_with(std::string_view prefix, Reader& reader, Chunk& first) {
  while (!first.last && first.bytes.size() < prefix.size() && prefix.starts_with(first.view())) {
    std::string joined(first.view());
    reader.read(first);
    joined += first.view();
    joined.copy(first.prepare(joined.size()).data(), joined.size());
  }
  return first.view().starts_with(prefix);
}

}  // namespace

Input Input::of_path(const std::string& path) {
  Input input;
  input.path = path;
  input.name = path == "-" ? "standard input" : path;
  if (inherited_descriptor(path)) {
    input.status = open_file(input).status();
  } else if (const auto status = os::status_of(path)) {
    input.status = *status;
  } else {
    os::throw_errno(path, "open");
  }
  if (S_ISDIR(input.status.st_mode)) fail("{}: cannot read: Is a directory", input.name);
  return input;
}

Input Input::of_memory(std::string_view text) {
  Input input;
  input.name = "input";
  input.memory = text;
  return input;
}

std::optional<std::uint64_t> Input::size() const {
  if (!is_at_hand()) return std::nullopt;
  return memory ? memory->size() : status.st_size;
}

OpenInput open_input(const Input& input, const ReadContext& context, Chunk& first) {
  OpenInput open;
  open.reader = input.memory ? make_memory_reader(*input.memory, context)
                             : make_file_reader(open_file(input), context);
  open.reader->read(first);
  open.has_mark = begins_with(kByteOrderMark, *open.reader, first);
  if (open.has_mark) first.bytes = first.bytes.subspan(kByteOrderMark.size());
  return open;
}

}  // namespace linemill
