#include <fmt/compile.h>

#include <condition_variable>
#include <exception>
#include <linemill/output.hpp>
#include <mutex>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/destination.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

// Writes that end on these boundaries let the page cache use large pages.
constexpr std::size_t kBoundary = 64 * kKiB;
// Small enough to be still in the L2 cache when the system copies it.
constexpr std::size_t kBufferSize = 256 * kKiB;
// A handover wakes a thread, so it should be rarer than a write.
constexpr std::size_t kBackgroundBufferSize = kMiB;
// A number that starts in the buffer may end this far past it.
constexpr std::size_t kOverhang = 64;

// Appends to a Destination on its own thread, one run of bytes at a time.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(Destination& destination)
      : thread_(os::start_thread([this, &destination] { serve(destination); })) {}

  ~BackgroundWriter() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  // Waits for the run before. `bytes` must stay as they are until the next call returns.
  void start(std::string_view bytes) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return pending_.empty(); });
    if (failure_) std::rethrow_exception(failure_);
    pending_ = bytes;
    lock.unlock();
    changed_.notify_all();
  }

  void wait() { start({}); }

 private:
  void serve(Destination& destination) {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return stopping_ || !pending_.empty(); });
      if (pending_.empty()) return;
      lock.unlock();
      try {
        destination.append({pending_});
      } catch (...) {
        failure_ = std::current_exception();
      }
      lock.lock();
      pending_ = {};
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string_view pending_;
  std::exception_ptr failure_;  // belongs to the thread while pending_ is not empty
  bool stopping_ = false;
  std::thread thread_;
};

template <class Real>
char* store_real(char* at, Real value) {
  // fmt 12 tests for null, and g++ 15 then warns of what would follow.
  if (at == nullptr) __builtin_unreachable();
  return fmt::format_to(at, FMT_COMPILE("{}"), value);
}

}  // namespace

class Output::State {
 public:
  State(Output& output, const std::string& path, const OutputOptions& options)
      : output_(output), destination_(std::in_place, path, options.sync) {
    const os::File& file = destination_->file();
    name_ = file.name();
    is_pipe_ = os::is_pipe_or_socket(file.status());
    output.flush_each_call_ = options.flush == OutputOptions::Flush::automatic
                                  ? file.is_terminal()
                                  : options.flush == OutputOptions::Flush::each_call;
    if (options.background && !output.flush_each_call_) {
      background_.emplace(*destination_);
      size_ = kBackgroundBufferSize;
      spare_ = std::make_unique_for_overwrite<char[]>(size_ + kOverhang);
    }
    buffer_ = std::make_unique_for_overwrite<char[]>(size_ + kOverhang);
    restart(0);
  }

  bool is_open() const { return destination_.has_value(); }
  bool is_unwinding() const { return std::uncaught_exceptions() > exceptions_at_start_; }

  void spill() {
    guarded([&] { send(output_.full_); });
  }

  void flush() {
    guarded([&] {
      send(output_.cursor_);
      if (background_) background_->wait();
    });
  }

  void close() {
    if (published_) return;
    flush();
    guarded([&] { destination_->commit(); });
    published_ = true;
    end();
  }

  void discard() noexcept {
    try {
      if (is_open() && destination_->atomic() == nullptr) flush();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the caller has a failure of its own to report
    }
    end();
  }

 private:
  // Part of a failed write may have arrived, so nothing can follow it.
  template <class Action>
  void guarded(Action action) {
    if (failure_) std::rethrow_exception(failure_);
    if (!is_open()) fail_usage("{}: the output is closed", name_);
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
      end();
      throw;
    }
  }

  // Writes the buffer up to `end`, and keeps what lies between there and the cursor.
  void send(const char* end) {
    const std::string_view bytes(buffer_.get(), end - buffer_.get());
    const std::size_t rest = output_.cursor_ - end;
    if (bytes.empty()) return;
    if (background_) {
      background_->start(bytes);
      buffer_.swap(spare_);
    } else if (is_pipe_) {
      os::without_sigpipe([&] { destination_->append({bytes}); });
    } else {
      destination_->append({bytes});
    }
    sent_ += bytes.size();
    std::memmove(buffer_.get(), end, rest);
    restart(rest);
  }

  void restart(std::size_t filled) {
    output_.cursor_ = buffer_.get() + filled;
    output_.full_ = buffer_.get() + size_ - sent_ % kBoundary;
  }

  void end() noexcept {
    output_.cursor_ = output_.full_ = nullptr;
    background_.reset();
    destination_.reset();
  }

  Output& output_;
  std::optional<Destination> destination_;
  std::string name_;
  bool is_pipe_ = false;
  bool published_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();
  std::exception_ptr failure_;
  std::uint64_t sent_ = 0;
  std::size_t size_ = kBufferSize;
  std::unique_ptr<char[]> buffer_;
  std::unique_ptr<char[]> spare_;  // what the background thread is writing
  std::optional<BackgroundWriter> background_;
};

Output::Output(const std::string& path, OutputOptions options)
    : state_(std::make_unique<State>(*this, path, options)) {}

Output::~Output() noexcept(false) {
  if (state_->is_unwinding()) discard();
  if (state_->is_open()) close();
}

void Output::flush() {
  state_->flush();
}

void Output::close() {
  state_->close();
}

void Output::discard() noexcept {
  state_->discard();
}

void Output::spill() {
  state_->spill();
}

char* Output::long_decimal(char* at, std::uint64_t number) {
  const std::uint64_t high = number / kEightDigits;
  at = high < kEightDigits ? short_decimal(at, high) : long_decimal(at, high);
  return store_digits(at, digits_of(number % kEightDigits), 8);
}

void Output::put_real(float value) {
  cursor_ = store_real(room(), value);
}

void Output::put_real(double value) {
  cursor_ = store_real(room(), value);
}

void Output::put_long_text(std::string_view text) {
  do {
    char* const at = room();
    const std::size_t copied = text.copy(at, full_ - at);
    cursor_ = at + copied;
    text.remove_prefix(copied);
  } while (!text.empty());
}

// Formatting apart from the buffer means that a formatter that throws has written nothing.
void Output::put_formatted(fmt::string_view format, fmt::format_args args) {
  fmt::memory_buffer text;
  fmt::vformat_to(fmt::appender(text), format, args);
  put_text({text.data(), text.size()});
}

}  // namespace linemill
