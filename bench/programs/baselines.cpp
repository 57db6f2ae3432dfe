// The steps by which the middle-third job is usually optimised, and the I/O floor under them all.
// Usage: baselines MODE IN OUT [SHARE]. Every line of IN ends in LF and is shorter than a block.

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kBlock = 4 << 20;

template <class T>
T check(T result) {
  if (result >= 0) return result;
  std::perror("baselines");
  std::_Exit(1);
}

std::size_t read_fully(int from, void* into, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const auto got = check(read(from, static_cast<char*>(into) + done, size - done));
    if (got == 0) break;
    done += got;
  }
  return done;
}

void write_fully(int to, const void* from, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    done += check(write(to, static_cast<const char*>(from) + done, size - done));
  }
}

int create(const char* path) {
  return check(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
}

void wait_for_child() {
  int status = 0;
  check(wait(&status));
  if (status != 0) std::_Exit(1);
}

template <class Body>
void on_every_core(Body body) {
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (auto& thread : threads) thread = std::jthread(body);
}

template <class Edit>
void with_getline(const char* in_path, const char* out_path, Edit edit) {
  std::ifstream in(in_path);
  std::ofstream out(out_path);
  for (std::string line; std::getline(in, line);) {
    edit(line, line.size() / 3);
    out << line << '\n';
  }
  check(out.flush() && in.eof() ? 0 : -1);
}

// memchr, and two copies a line.
std::size_t cut_lines(const char* line, std::size_t size, char* const begin) {
  char* out = begin;
  for (const char* end = line + size; line != end;) {
    const auto* newline = static_cast<const char*>(std::memchr(line, '\n', end - line));
    const std::size_t third = (newline - line) / 3;
    out = static_cast<char*>(mempcpy(out, line, third));
    out = static_cast<char*>(mempcpy(out, line + 2 * third, newline + 1 - line - 2 * third));
    line = newline + 1;
  }
  return out - begin;
}

// Calls `use(text, size)` with each block's whole lines.
template <class Use>
void read_blocks(const char* path, Use use) {
  const int in = check(open(path, O_RDONLY));
  std::vector<char> block(kBlock);
  char* const text = block.data();
  for (std::size_t held = 0;;) {
    const std::size_t size = held + read_fully(in, text + held, kBlock - held);
    const auto* newline = static_cast<const char*>(memrchr(text, '\n', size));
    if (newline == nullptr) return;
    const std::size_t whole = newline + 1 - text;
    use(text, whole);
    std::memmove(text, text + whole, held = size - whole);
  }
}

void two_processes(const char* in_path, const char* out_path) {
  int ends[2];
  check(pipe(ends));
  std::vector<char> buffer(kBlock);
  if (check(fork()) == 0) {
    close(ends[1]);
    const int out = create(out_path);
    while (const auto size = check(read(ends[0], buffer.data(), kBlock))) {
      write_fully(out, buffer.data(), size);
    }
    return;
  }
  read_blocks(in_path, [&](const char* text, std::size_t size) {
    write_fully(ends[1], buffer.data(), cut_lines(text, size, buffer.data()));
  });
  close(ends[1]);
  wait_for_child();
}

void send_frame(int socket, const char* text, std::size_t size) {
  write_fully(socket, &size, sizeof size);
  write_fully(socket, text, size);
}

// 0 at the end of the stream.
std::size_t receive_frame(int socket, char* text) {
  std::size_t size = 0;
  read_fully(socket, &size, sizeof size);
  return read_fully(socket, text, size);
}

void serve_with_pool(int socket) {
  std::mutex receiving;
  std::mutex sending;
  std::condition_variable turn_changed;
  std::size_t received = 0;
  std::size_t sent = 0;
  on_every_core([&] {
    std::vector<char> in(kBlock);
    std::vector<char> out(kBlock);
    for (;;) {
      std::unique_lock receive_lock(receiving);
      const std::size_t size = receive_frame(socket, in.data());
      if (size == 0) return;
      const std::size_t number = received++;
      receive_lock.unlock();
      const std::size_t cut_size = cut_lines(in.data(), size, out.data());
      std::unique_lock send_lock(sending);
      turn_changed.wait(send_lock, [&] { return sent == number; });
      send_frame(socket, out.data(), cut_size);
      ++sent;
      turn_changed.notify_all();
    }
  });
}

int without_nagle(int socket) {
  const int on = 1;
  check(setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
  return socket;
}

void pool(const char* in_path, const char* out_path) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t address_size = sizeof address;
  const int listener = check(socket(AF_INET, SOCK_STREAM, 0));
  check(bind(listener, generic, address_size));
  check(listen(listener, 1));
  check(getsockname(listener, generic, &address_size));
  if (check(fork()) == 0) {
    return serve_with_pool(without_nagle(check(accept(listener, nullptr, nullptr))));
  }

  const int link = without_nagle(check(socket(AF_INET, SOCK_STREAM, 0)));
  check(connect(link, generic, address_size));
  const std::jthread writer([&] {
    const int out = create(out_path);
    std::vector<char> text(kBlock);
    while (const auto size = receive_frame(link, text.data())) write_fully(out, text.data(), size);
  });
  read_blocks(in_path, [&](const char* text, std::size_t size) { send_frame(link, text, size); });
  check(shutdown(link, SHUT_WR));
  wait_for_child();
}

// Reads everything and writes `share` as much, on every core, into reserved space and in aligned
// pieces, with no order and no transform.
void io_floor(const char* in_path, const char* out_path, double share) {
  constexpr off_t kPiece = 512 << 10;
  constexpr off_t kBoundary = 64 << 10;
  const int in = check(open(in_path, O_RDONLY));
  const int out = create(out_path);
  const off_t size = check(lseek(in, 0, SEEK_END));
  const auto written_by = [&](off_t offset) {
    return static_cast<off_t>(static_cast<double>(offset) * share) / kBoundary * kBoundary;
  };
  fallocate(out, FALLOC_FL_KEEP_SIZE, 0, written_by(size));
  std::atomic<off_t> next = 0;
  on_every_core([&] {
    struct alignas(4096) Page {
      char bytes[4096];
    };
    std::vector<Page> buffer(kPiece / sizeof(Page));
    for (off_t at = next.fetch_add(kPiece); at < size; at = next.fetch_add(kPiece)) {
      const auto got = check(pread(in, buffer.data(), kPiece, at));
      check(pwrite(out, buffer.data(), written_by(at + got) - written_by(at), written_by(at)));
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 3 ? argv[1] : "";
  if (mode == "substr") {
    with_getline(argv[2], argv[3], [](std::string& line, std::size_t third) {
      line = line.substr(0, third) + line.substr(2 * third);
    });
  } else if (mode == "memmove") {
    with_getline(argv[2], argv[3], [](std::string& line, std::size_t third) {
      std::memmove(line.data() + third, line.data() + 2 * third, line.size() - 2 * third);
      line.resize(line.size() - third);
    });
  } else if (mode == "two-process") {
    two_processes(argv[2], argv[3]);
  } else if (mode == "pool") {
    pool(argv[2], argv[3]);
  } else if (mode == "floor" && argc > 4) {
    io_floor(argv[2], argv[3], std::strtod(argv[4], nullptr));
  } else {
    std::fputs("usage: baselines substr|memmove|two-process|pool|floor IN OUT [SHARE]\n", stderr);
    return 2;
  }
}
