#include "io/destination.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "os/call.hpp"
#include "os/event.hpp"
#include "os/paths.hpp"

namespace linemill {
namespace {

os::File open_special(const std::string& path, bool is_fifo, const os::Event* stop) {
  if (!is_fifo || stop == nullptr) return os::File::open(path, O_WRONLY | O_NOCTTY);
  // Nothing can be polled until a FIFO has a reader, and a blocking open could not be stopped.
  for (;;) {
    os::File file = os::File::try_open(path, O_WRONLY | O_NONBLOCK, 0, path);
    if (file.is_open()) return file;
    if (errno != ENXIO) os::throw_errno(path, "open");
    if (stop->wait(std::chrono::milliseconds(5))) throw Error("cancelled", Error::Kind::cancelled);
  }
}

}  // namespace

Destination::Destination(const std::string& path, bool sync, const os::Event* stop)
    : direct_(open_inherited(path)), stop_(stop), sync_(sync) {
  if (!direct_.is_open()) {
    if (path.empty()) fail_usage("the output's name is empty");
    const auto status = os::status_of(path);
    if (!status || os::is_regular(*status)) {
      atomic_ = std::make_unique<AtomicFile>(path, sync);
      return;
    }
    direct_ = open_special(path, S_ISFIFO(status->st_mode), stop);
  }
  const os::Status status = direct_.status();
  regular_ = os::is_regular(status);
  if (S_ISFIFO(status.st_mode)) direct_.try_widen_pipe();
  if (!os::is_pipe_or_socket(status)) stop_ = nullptr;
}

void Destination::append(os::File::Pieces pieces) {
  if (!atomic_) return direct_.write(pieces, stop_);
  atomic_->write_at(pieces, appended_);
  for (const auto piece : pieces) appended_ += piece.size();
}

void Destination::commit() {
  if (atomic_) return atomic_->publish();
  if (sync_ && regular_) direct_.sync();
  direct_.close();
}

os::File open_inherited(const std::string& path) {
  if (path == "-") return os::File::duplicate(STDOUT_FILENO, "standard output");
  const auto descriptor = os::descriptor_named(os::follow_links(path));
  return descriptor ? os::File::duplicate(*descriptor, path) : os::File();
}

bool names_plain_file(const std::string& path) {
  if (path.empty() || path == "-" || os::descriptor_named(os::follow_links(path))) return false;
  const auto status = os::status_of(path);
  return !status || os::is_regular(*status);
}

std::optional<os::Status> destination_status(const std::string& path) {
  const os::File inherited = open_inherited(path);
  return inherited.is_open() ? inherited.status() : os::status_of(path);
}

}  // namespace linemill
