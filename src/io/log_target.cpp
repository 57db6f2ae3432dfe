#include "io/log_target.hpp"

#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/destination.hpp"
#include "os/datagram.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

// Lines such as "2031-05-17T09:30:00.123456Z INFO message".
class FileTarget final : public LogTarget {
 public:
  explicit FileTarget(os::File file)
      : file_(std::move(file)), is_pipe_(os::is_pipe_or_socket(file_.status())) {}

  void add(Time time, LogLevel level, std::string_view message) override {
    add_head(time, level);
    if (text_.size() + message.size() >= kWriteSize) return write(message, "\n");
    char* const at = extend(message.size() + 1);
    at[message.copy(at, message.size())] = '\n';
  }

  void flush() override {
    if (text_.size() > 0) write({}, {});
  }

 private:
  static constexpr std::size_t kWriteSize = 128 * kKiB;
  static constexpr std::size_t kStampSize = std::string_view("2031-05-17T09:30:00.123456Z").size();

  // Every write ends with a line, so that those of other processes fall between lines.
  void write(std::string_view message, std::string_view ending) {
    const std::string_view held(text_.data(), text_.size());
    text_.clear();
    // A failed write may have left half a line.
    const std::string_view mend = std::exchange(cut_short_, true) ? "\n" : "";
    const auto call = [&] { file_.write({mend, held, message, ending}); };
    is_pipe_ ? os::without_sigpipe(call) : call();
    cut_short_ = false;
  }

  char* extend(std::size_t size) {
    text_.resize(text_.size() + size);
    return text_.end() - size;
  }

  // The head of each level is formatted once a second; only the microseconds are filled in.
  void add_head(Time time, LogLevel level) {
    const auto second = std::chrono::floor<std::chrono::seconds>(time);
    if (second != second_) set_second(second);
    const std::string& head = heads_[static_cast<int>(level)];
    char* const at = extend(head.size());
    head.copy(at, head.size());
    auto micros = static_cast<unsigned>((time - second) / std::chrono::microseconds(1));
    for (char* digit = at + kStampSize - 1; micros > 0; micros /= 10) *--digit = '0' + micros % 10;
  }

  void set_second(std::chrono::sys_seconds second) {
    static constexpr std::array kNames{"DEBUG", "INFO", "WARNING", "ERROR"};
    const std::time_t count = second.time_since_epoch().count();
    std::tm t{};
    gmtime_r(&count, &t);
    for (std::size_t i = 0; i < heads_.size(); ++i) {
      heads_[i] = fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.000000Z {} ", t.tm_year + 1900,
                              t.tm_mon + 1, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, kNames[i]);
    }
    second_ = second;
  }

  os::File file_;
  bool is_pipe_;
  bool cut_short_ = false;
  fmt::memory_buffer text_;
  std::chrono::sys_seconds second_ = std::chrono::sys_seconds::min();
  std::array<std::string, 4> heads_;
};

// The datagrams of syslog(3), which itself would hide failures and share its settings with the
// rest of the program.
class SyslogTarget final : public LogTarget {
 public:
  explicit SyslogTarget(const std::string& socket)
      : socket_(socket),
        tag_(fmt::format("{}[{}]", printable(program_invocation_short_name), getpid())) {}

  void add(Time time, LogLevel level, std::string_view message) override {
    static constexpr std::array kSeverities{LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
    static constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const std::time_t count = std::chrono::system_clock::to_time_t(time);
    std::tm t{};
    localtime_r(&count, &t);
    const std::string head = fmt::format(
        "<{}>{} {:2} {:02}:{:02}:{:02} {}: ", LOG_USER | kSeverities[static_cast<int>(level)],
        kMonths.substr(t.tm_mon * 3, 3), t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, tag_);
    // The mark keeps the rest of a long message from passing for an entry of its own.
    std::string_view mark;
    do {
      const std::string_view piece = first_piece(message);
      socket_.send(fmt::format("{}{}{}", head, mark, piece));
      message.remove_prefix(piece.size());
      mark = "... ";
    } while (!message.empty());
  }

  void flush() override {}

 private:
  // Daemons cut entries at 8 KiB. A piece ends between UTF-8 characters.
  static std::string_view first_piece(std::string_view message) {
    constexpr std::size_t kLongest = 7000;
    std::size_t size = kLongest;
    while (size < message.size() && size > kLongest - 3 && is_continuation(message[size])) --size;
    return message.substr(0, size);
  }

  os::DatagramSocket socket_;
  std::string tag_;
};

os::File open_file(const std::string& path) {
  if (path.empty()) fail_usage("the log's name is empty");
  if (os::File inherited = open_inherited(path); inherited.is_open()) return inherited;
  return os::File::open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY);
}

}  // namespace

std::unique_ptr<LogTarget> LogTarget::open(const std::string& target, const LogOptions& options) {
  if (const auto path = path_of(target)) return std::make_unique<FileTarget>(open_file(*path));
  return std::make_unique<SyslogTarget>(options.syslog_socket);
}

std::optional<std::string> LogTarget::path_of(const std::string& target) {
  if (target == "syslog") return std::nullopt;
  return target == "stderr" || target == "-" ? "/dev/stderr" : target;
}

}  // namespace linemill
