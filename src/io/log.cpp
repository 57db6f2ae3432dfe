#include <condition_variable>
#include <exception>
#include <linemill/log.hpp>
#include <mutex>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/log_target.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

// Callers wait while a batch holds this much. Its last entry may be of any size.
constexpr std::size_t kBatchSize = kMiB;
// The background thread starts on a batch once it holds this much, or is this old.
constexpr std::size_t kWakeSize = kBatchSize / 4;
constexpr std::chrono::milliseconds kInterval(50);

// Asking for the time would cost more than all the rest of a call. An entry has only a count of
// ticks, which is placed between the times at which its batch began and ended.
std::int64_t ticks() {
#ifdef __x86_64__
  return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#else
  return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
}

struct Moment {
  std::int64_t tick = ticks();
  LogTarget::Time time = std::chrono::system_clock::now();
};

LogTarget::Time time_between(const Moment& begin, const Moment& end, std::int64_t tick) {
  if (tick <= begin.tick) return begin.time;
  if (tick >= end.tick) return end.time;
  const double share =
      static_cast<double>(tick - begin.tick) / static_cast<double>(end.tick - begin.tick);
  return begin.time +
         std::chrono::duration_cast<LogTarget::Time::duration>((end.time - begin.time) * share);
}

// True of all text that printable() would change. It has no early exit, so that it is vectorised.
bool may_need_escapes(std::string_view text) {
  unsigned char found = 0;
  for (const unsigned char byte : text) {
    found |= (byte < 0x20) | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xe2);
  }
  return found != 0;
}

}  // namespace

// Callers append to one batch while another is written. One queue for all threads gives one order,
// and leaves nothing to tidy when a thread ends. Any thread may do the writing.
class Log::State {
 public:
  State(const std::string& target, const LogOptions& options)
      : target_(LogTarget::open(target, options)), thread_(os::start_thread([this] { serve(); })) {}

  ~State() {
    {
      const std::lock_guard lock(queue_);
      stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
    drain();
  }

  char* lock_entry(LogLevel level, Render render, std::size_t stored_size) {
    const std::size_t size = sizeof(Header) + stored_size;
    std::unique_lock lock(queue_);
    room_.wait(lock, [&] { return filling_.size() < kBatchSize; });
    const std::size_t used = filling_.size();
    filling_.resize(used + size);
    if (used < kWakeSize && used + size >= kWakeSize) wake_.notify_one();
    char* const at = filling_.data() + used;
    new (at) Header{render, size, ticks(), level};
    lock.release();
    return at + sizeof(Header);
  }

  void unlock_entry(LogLevel level) {
    queue_.unlock();
    if (level == LogLevel::error) drain();
  }

  void flush() {
    const std::lock_guard lock(writing_);
    write_batch();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  // What Log::enqueue() stores follows it, and the next header follows that.
  struct [[gnu::packed]] Header {
    Render render;
    std::size_t size;
    std::int64_t tick;
    LogLevel level;
  };

  void serve() {
    std::unique_lock lock(queue_);
    while (!stopping_) {
      wake_.wait_for(lock, kInterval, [&] { return stopping_ || filling_.size() >= kWakeSize; });
      lock.unlock();
      drain();
      lock.lock();
    }
  }

  void drain() {
    const std::lock_guard lock(writing_);
    write_batch();
  }

  // Needs writing_.
  void write_batch() {
    std::unique_lock lock(queue_);
    taken_.clear();
    std::swap(filling_, taken_);
    const Moment end;
    lock.unlock();
    room_.notify_all();

    const Moment begin = std::exchange(last_swap_, end);
    if (taken_.size() == 0) return;
    if (std::exchange(has_gap_, false)) {
      noting_failure([&] {
        target_->add(begin.time, LogLevel::error, "entries before this one could not be written");
      });
    }
    fmt::memory_buffer text;
    for (const char* at = taken_.begin(); at < taken_.end();) {
      Header header{};
      std::memcpy(&header, at, sizeof header);
      noting_failure([&] {
        text.clear();
        header.render(at + sizeof header, text);
        add(time_between(begin, end, header.tick), header.level, {text.data(), text.size()});
      });
      at += header.size;
    }
    noting_failure([&] { target_->flush(); });
    if (taken_.capacity() > 2 * kBatchSize) taken_ = fmt::memory_buffer();
  }

  void add(LogTarget::Time time, LogLevel level, std::string_view message) {
    if (may_need_escapes(message)) return target_->add(time, level, printable(message));
    target_->add(time, level, message);
  }

  // Logging is done in destructors and in handlers, so it leaves the throwing to flush().
  template <class Action>
  void noting_failure(Action action) {
    try {
      action();
    } catch (const std::exception&) {
      if (!failure_) failure_ = std::current_exception();
      has_gap_ = true;
    }
  }

  // Whoever needs both locks takes writing_ first. The groups keep to their own cache lines.
  alignas(64) std::mutex queue_;
  fmt::memory_buffer filling_;
  bool stopping_ = false;
  std::condition_variable wake_;
  std::condition_variable room_;

  alignas(64) std::mutex writing_;
  fmt::memory_buffer taken_;
  Moment last_swap_;
  std::unique_ptr<LogTarget> target_;
  std::exception_ptr failure_;
  bool has_gap_ = false;

  std::thread thread_;
};

Log::Log(const std::string& target, const LogOptions& options)
    : target_(target),
      syslog_socket_(options.syslog_socket),
      level_(options.level),
      state_(std::make_unique<State>(target, options)) {}

Log::~Log() = default;

void Log::flush() {
  state_->flush();
}

char* Log::lock_entry(LogLevel level, Render renderer, std::size_t size) {
  return state_->lock_entry(level, renderer, size);
}

void Log::unlock_entry(LogLevel level) {
  state_->unlock_entry(level);
}

void Log::format_entry(fmt::memory_buffer& text, std::string_view format, fmt::format_args args) {
  try {
    fmt::vformat_to(fmt::appender(text), format, args);
  } catch (const fmt::format_error& error) {
    text.clear();
    fmt::format_to(fmt::appender(text), "cannot format \"{}\": {}", format, error.what());
  }
}

}  // namespace linemill
