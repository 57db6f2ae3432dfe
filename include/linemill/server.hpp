#pragma once

#include <cstdint>
#include <linemill/error.hpp>
#include <linemill/step.hpp>
#include <map>
#include <memory>
#include <string>

namespace linemill {

class Log;

struct ServerOptions {
  std::string listen;    // [HOST:]PORT. No host means loopback, and port 0 any free one.
  std::string key_file;  // made, with mode 0600, if it is missing
  // The program's own filter() and rewrite() steps, which a job names with served(). None may be
  // in_order(). The built-in steps are always served.
  std::map<std::string, Step> steps;
  // For all clients together. 0 chooses a job's default.
  unsigned threads = 0;
  std::uint64_t memory = 0;
  Log* log = nullptr;  // gets jobs and refusals; it must outlive the server
};

// A processor for jobs on this machine or others, as `linemill serve` is. It serves on threads of
// its own from construction to destruction. Thread-safe.
class Server {
 public:
  // Throws Error.
  explicit Server(const ServerOptions& options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Drops its clients, and waits for the steps that are running.
  ~Server();

  // Where it listens, as HOST:PORT.
  const std::string& address() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace linemill
