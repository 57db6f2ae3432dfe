// The IO process asks and the supervisor answers: `progress` and `publish` with `ready`, and
// `replace` with `ready` or `failure`. Its last word is `outcome`. A supervisor that hangs up has
// cancelled the job.

#include "remote/supervisor.hpp"

#include <deque>
#include <linemill/log.hpp>

#include "base/error.hpp"
#include "os/child.hpp"
#include "os/machine.hpp"
#include "remote/key_file.hpp"
#include "remote/remote_stages.hpp"
#include "remote/serve.hpp"

namespace linemill {
LINEMILL_RECORD(Progress, bytes_read, bytes_total, seconds);
}

namespace linemill::remote {
namespace {

constexpr auto kTick = std::chrono::milliseconds(50);
// For an IO process that has been told to stop, and has files to remove.
constexpr auto kTimeToTidy = std::chrono::seconds(10);

struct Complaint {
  std::uint32_t processor = 0;
  std::uint32_t replacements = 0;  // that the IO process knows of
  std::string failure;
};
LINEMILL_RECORD(Complaint, processor, replacements, failure);

// The supervisor as the IO process sees it. Thread-safe.
class Superior {
 public:
  explicit Superior(os::File file) : link_(std::move(file)) {}

  // The head of the answer.
  std::string ask(FrameKind kind, std::string_view head = {}) {
    const std::lock_guard lock(mutex_);
    try {
      link_.send(kind, head);
      const Frame answer = link_.receive();
      if (answer.kind == FrameKind::failure) throw decode<Failure>(answer.head).error();
      return std::string(answer.head);
    } catch (const LinkError&) {
      throw Error("the job was cancelled", Error::Kind::cancelled);
    }
  }

  void tell(const Outcome& outcome) { link_.send(FrameKind::outcome, encode(outcome)); }

 private:
  std::mutex mutex_;
  Link link_;
};

std::string processor_name(std::size_t index) {
  return fmt::format("processor {}", index + 1);
}

class Sibling final : public Processor {
 public:
  Sibling(std::uint32_t index, const os::Address& address, Superior& superior)
      : index_(index), address_(address), superior_(superior) {}

  std::unique_ptr<Link> dial(const Patience& patience) const override {
    return Link::connect({address_}, processor_name(index_), patience);
  }

  void recover(const std::string& failure, bool /*was_up*/) override {
    const Complaint complaint{index_, replacements_, failure};
    replacements_ = decode<std::uint32_t>(superior_.ask(FrameKind::replace, encode(complaint)));
  }

  bool is_distant() const override { return false; }

 private:
  const std::uint32_t index_;
  const os::Address address_;
  Superior& superior_;
  std::uint32_t replacements_ = 0;
};

class Supervisor {
 public:
  Supervisor(const Job& job, const Control& control) : job_(job), control_(control) {
    const unsigned count = job.processes.processors;
    Job each = job;
    if (each.threads == 0) each.threads = (os::usable_cpus() + count - 1) / count;
    offer_.limits = Limits::of(each);
    offer_.secret = make_secret();
    offer_own_steps();
    for (unsigned i = 0; i < count; ++i) posts_.emplace_back().listener = os::listen_on_loopback();
  }

  Stats run(const Assemble& add_source_and_sink) {
    flush_log(control_);
    for (Post& post : posts_) staff(post);
    os::Ends ends = os::make_socket_pair("the IO process");
    os::Child io("linemill io", os::Child::Signals::handled, [&] {
      Superior superior(std::move(ends.writing));
      superior.tell(be_io(superior, add_source_and_sink));
    });
    ends.writing.close();
    Link link(std::move(ends.reading));
    try {
      Stats stats = attend(link, io);
      for (Post& post : posts_) {
        post.child->kill();
        stats.peak_memory += post.child->peak_memory();
      }
      stats.peak_memory += os::peak_memory();
      return stats;
    } catch (...) {
      os::shut_down(link.file());
      io.kill(kTimeToTidy);
      throw;
    }
  }

 private:
  // The listener stays open until the job ends. A replacement takes over the connections that wait
  // on it, and no stranger can take the port and be told the secret.
  struct Post {
    os::File listener;
    std::optional<os::Child> child;
    std::uint32_t replacements = 0;
    std::string given_up;  // why, if it has been
  };

  // Children have the program's code, so it can be served like any named step.
  void offer_own_steps() {
    for (Step& step : job_.steps) {
      if (step.in_order || !(step.own_filter || step.own_rewrite)) continue;
      const std::string name = fmt::format("own step {}", offer_.steps.size() + 1);
      offer_.steps[name] = std::exchange(step, served(name));
    }
  }

  void staff(Post& post) {
    post.child.emplace("linemill processor", os::Child::Signals::end_it,
                       [&] { serve(post.listener, offer_, os::Event()); });
  }

  Outcome be_io(Superior& superior, const Assemble& add_source_and_sink) {
    return run_in_child(control_, [&](Control& own) {
      own.progress = [&](const Progress& now) { superior.ask(FrameKind::progress, encode(now)); };
      Processors siblings;
      for (const Post& post : posts_) {
        siblings.push_back(
            std::make_unique<Sibling>(siblings.size(), os::address_of(post.listener), superior));
      }
      Runtime runtime(job_.text, shared_limits(job_));
      return run_pipeline(runtime, own, [&](Pipeline& pipeline) {
        add_remote_stages(job_, std::move(siblings), offer_.secret, runtime, pipeline);
        add_source_and_sink(runtime, pipeline);
        pipeline.before_publishing = [&] { superior.ask(FrameKind::publish); };
      });
    });
  }

  Stats attend(Link& link, os::Child& io) {
    try {
      for (;;) {
        const bool asked = os::wait_until_ready(link.file(), os::Direction::in, kTick);
        if (!publishing_) watch();
        if (!asked) continue;
        const Frame frame = link.receive();
        if (frame.kind == FrameKind::outcome) return conclude(decode<Outcome>(frame.head), io);
        answer(link, frame);
      }
    } catch (const LinkError&) {
      io.kill(std::chrono::seconds(1));
      fail("the IO process (pid {}) {}{}", io.id(), io.fate(),
           publishing_ ? " while it was giving the output its name" : "");
    }
  }

  Stats conclude(const Outcome& outcome, os::Child& io) {
    io.kill(kTimeToTidy);
    if (outcome.failure && outcome.failure->kind == Error::Kind::cancelled) {
      throw_if_cancelled(control_);
      fail("the IO process (pid {}) was told to stop by a signal", io.id());
    }
    return outcome.stats();
  }

  void watch() {
    throw_if_cancelled(control_);
    for (std::size_t i = 0; i < posts_.size(); ++i) {
      if (posts_[i].given_up.empty() && posts_[i].child->has_ended()) replace(i, "");
    }
  }

  void answer(Link& link, const Frame& frame) {
    if (frame.kind == FrameKind::replace) return hear(link, decode<Complaint>(frame.head));
    if (frame.kind == FrameKind::progress && control_.progress) {
      control_.progress(decode<Progress>(frame.head));
    }
    // Only this process knows if the input ended because the job was cancelled.
    if (frame.kind == FrameKind::publish) throw_if_cancelled(control_);
    publishing_ = publishing_ || frame.kind == FrameKind::publish;
    link.send(FrameKind::ready);
  }

  void hear(Link& link, const Complaint& complaint) {
    const Post& post = posts_.at(complaint.processor);
    if (!publishing_ && post.given_up.empty() && post.replacements == complaint.replacements) {
      replace(complaint.processor, complaint.failure);
    }
    if (post.given_up.empty()) return link.send(FrameKind::ready, encode(post.replacements));
    link.send(FrameKind::failure, encode(Failure{Error::Kind::failed, post.given_up}));
  }

  // `complaint` is what the IO process saw, which says less than how the processor ended, if it
  // has.
  void replace(std::size_t index, const std::string& complaint) {
    Post& post = posts_[index];
    os::Child& child = *post.child;
    // A dying process closes its sockets a moment before it can be waited for.
    const bool ended = child.kill(std::chrono::milliseconds(200));
    const std::string failure =
        ended ? fmt::format("{} (pid {}) {}", processor_name(index), child.id(), child.fate())
              : complaint;
    if (post.replacements == kMostRecoveries) return give_up(post, failure);
    if (Log* log = control_.log) LINEMILL_WARNING(*log, "replacing {}", failure);
    ++post.replacements;
    staff(post);
  }

  void give_up(Post& post, const std::string& failure) {
    post.given_up = fmt::format("{}, after {} replacements", failure, post.replacements);
    for (const Post& each : posts_) {
      if (each.given_up.empty()) return;
    }
    fail("{}; no processor is left", post.given_up);
  }

  Job job_;
  const Control& control_;
  Offer offer_;
  std::deque<Post> posts_;
  bool publishing_ = false;
};

}  // namespace

Stats run_supervised(const Job& job, const Control& control, const Assemble& add_source_and_sink) {
  throw_if_cancelled(control);
  return Supervisor(job, control).run(add_source_and_sink);
}

}  // namespace linemill::remote
