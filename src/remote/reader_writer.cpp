// On a link of their own, the reader says `ready` once it has found its inputs, and the writer once
// it has its output. The reader then sends every batch over the lanes, and says on the first link
// `publish` if all went well, or else how its run ended. Only that is the end of the stream. The
// writer answers `publish` with `ready` once its output is sealed; the reader then gives the file
// of rejects its name, and says how its run ended.

#include "remote/reader_writer.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "format/batch_wire.hpp"
#include "os/child.hpp"

namespace linemill::remote {
namespace {

// A pipe copies under one lock, so a single one would have the two sides take turns.
constexpr unsigned kMostLanes = 4;

struct LaneEnds {
  os::Ends batches;
  os::Ends receipts;  // `ready` for each batch in a pipe, whose memory is lent until then
};

// Batch number N goes over lane N modulo their count, so that none needs a number or overtakes.
class Lanes {
 public:
  // Keeps this process's ends, and closes the others.
  Lanes(std::vector<LaneEnds>& ends, os::File os::Ends::* side, Gate& gate) : gate_(gate) {
    for (LaneEnds& each : ends) {
      lanes_.emplace_back(std::move(each.batches.*side), std::move(each.receipts.*side), gate);
    }
    ends.clear();
  }

  struct Use {
    Turnstile::Turn turn;
    Link& batches;
    Link& receipts;
  };

  Use enter(Ticket& ticket) {
    const std::uint64_t number = ticket.sequence + ticket.piece;
    Lane& lane = lanes_[number % lanes_.size()];
    auto turn = lane.order.enter_at(number / lanes_.size(), ticket);
    lane.batches.patience = lane.receipts.patience = while_admitted(gate_, ticket.sequence);
    return {std::move(turn), lane.batches, lane.receipts};
  }

 private:
  struct Lane {
    Lane(os::File forth, os::File back, Gate& gate)
        : batches(std::move(forth)), receipts(std::move(back)), order(gate) {}
    Link batches;
    Link receipts;
    Turnstile order;
  };

  Gate& gate_;
  std::deque<Lane> lanes_;
};

class LaneSink final : public Sink {
 public:
  LaneSink(Lanes& lanes, Runtime& runtime) : lanes_(lanes), runtime_(runtime) {}

  std::unique_ptr<Drain> drain() override { return std::make_unique<LaneDrain>(*this); }

 private:
  struct LaneDrain final : Drain {
    explicit LaneDrain(LaneSink& owner) : sink(owner) {}

    void write(Batch& batch) override {
      std::string head = encode(sink.runtime_.bytes_read.load());
      encode(batch.snapshot ? std::optional(*batch.snapshot) : std::nullopt, head);
      const BatchWire::Bulk bulk = BatchWire::pack(batch, head);
      const Lanes::Use lane = sink.lanes_.enter(batch.ticket);
      if (!lane.batches.is_pipe()) return lane.batches.send(FrameKind::batch, head, bulk);
      lane.batches.lend(FrameKind::batch, head, bulk);
      lane.receipts.receive();
    }

    LaneSink& sink;
  };

  Lanes& lanes_;
  Runtime& runtime_;
};

void be_reader(const Job& job, const Control& control, const Assemble& add_input,
               std::vector<LaneEnds>& ends, Link& parent) {
  Runtime runtime(job.text, shared_limits(job));
  Lanes lanes(ends, &os::Ends::writing, runtime.gate);
  const Outcome outcome = run_in_child(control, [&](const Control& own) {
    return run_pipeline(runtime, own, [&](Pipeline& pipeline) {
      add_input(runtime, pipeline);
      pipeline.sink = std::make_unique<LaneSink>(lanes, runtime);
      parent.send(FrameKind::ready, encode(runtime.bytes_total.load()));
      parent.receive();
      pipeline.before_publishing = [&] {
        parent.send(FrameKind::publish, encode(pipeline.rejects != nullptr));
        parent.receive();
      };
    });
  });
  parent.send(FrameKind::outcome, encode(outcome));
}

// The reader as the writer sees it.
class ReaderProcess {
 public:
  ReaderProcess(os::Child& child, os::File link, Runtime& runtime)
      : child_(child), link_(std::move(link)), runtime_(runtime) {}

  // Throws if it cannot start.
  void await_start() {
    link_.patience.check = [this] { runtime_.throw_if_failed(); };
    while (!ready_ && !outcome_) listen();
    if (outcome_) outcome_->stats();
  }

  // Answers `ready`, or `publish`.
  void let_go_on() {
    try {
      link_.send(FrameKind::ready);
    } catch (const LinkError&) {
      outcome().stats();
    }
  }

  // Waits for its end, for as long as the job needs this block. Thread-safe.
  const Outcome& outcome(std::uint64_t sequence = 0) {
    const std::lock_guard lock(mutex_);
    link_.patience = while_admitted(runtime_.gate, sequence);
    while (!outcome_) listen();
    return *outcome_;
  }

  // The same, after its last batch, until it has failed or is ready to publish.
  std::optional<Failure> failure(std::uint64_t sequence) {
    const std::lock_guard lock(mutex_);
    link_.patience = while_admitted(runtime_.gate, sequence);
    while (!has_rejects_ && !outcome_) listen();
    return outcome_ ? outcome_->failure : std::nullopt;
  }

  bool has_rejects() const { return has_rejects_.value_or(false); }

 private:
  void listen() {
    try {
      const Frame frame = link_.receive();
      if (frame.kind == FrameKind::ready) {
        runtime_.bytes_total = link_.read<std::uint64_t>(frame, FrameKind::ready);
        ready_ = true;
      } else if (frame.kind == FrameKind::publish) {
        has_rejects_ = link_.read<bool>(frame, FrameKind::publish);
      } else {
        outcome_ = link_.read<Outcome>(frame, FrameKind::outcome);
      }
    } catch (const LinkError&) {
      child_.kill(std::chrono::seconds(1));
      outcome_.emplace().failure = {
          Error::Kind::failed, fmt::format("the reader (pid {}) {}", child_.id(), child_.fate())};
    }
  }

  os::Child& child_;
  Link link_;
  Runtime& runtime_;
  std::mutex mutex_;
  bool ready_ = false;
  std::optional<bool> has_rejects_;  // known once it is ready to publish
  std::optional<Outcome> outcome_;
};

class LaneSource final : public Source {
 public:
  LaneSource(Lanes& lanes, ReaderProcess& reader, Runtime& runtime)
      : lanes_(lanes), reader_(reader), runtime_(runtime) {}

  std::unique_ptr<Feed> feed() override { return std::make_unique<LaneFeed>(*this); }

 private:
  struct LaneFeed final : Feed {
    explicit LaneFeed(LaneSource& owner) : source(owner), room(owner.runtime_.budget) {}

    bool next(Batch& batch) override {
      if (oversize_turn) room.release();
      oversize_turn.reset();
      batch.ticket.sequence = source.next_sequence_++;
      Lanes::Use lane = source.lanes_.enter(batch.ticket);
      source.receive(lane, room, batch);
      // As in the reader, long lines do not multiply by the number of workers.
      if (room.capacity() > source.runtime_.limits.oversize()) oversize_turn = std::move(lane.turn);
      return true;
    }

    LaneSource& source;
    Buffer<char> room;
    Turnstile::Turn oversize_turn{nullptr, {}};
  };

  void receive(const Lanes::Use& lane, Buffer<char>& room, Batch& batch) {
    Link& link = lane.batches;
    try {
      const Frame frame = link.receive(room, Link::kLargestFrame);
      if (link.is_pipe()) lane.receipts.send(FrameKind::ready);
      std::string_view head = link.expect(frame, FrameKind::batch);
      note_progress(link.take<std::uint64_t>(head));
      if (auto snapshot = link.take<std::optional<Snapshot>>(head)) {
        batch.snapshot = std::make_shared<Snapshot>(std::move(*snapshot));
      }
      link.unpacking([&] { BatchWire::unpack(batch, head, frame.bulk); });
    } catch (const LinkError& error) {
      if (error.cause == LinkError::Cause::closed) reader_.outcome(batch.ticket.sequence).stats();
      throw;
    }
    if (!batch.ends_job()) return;
    // The records before a failure are still written, and only the reader knows its line.
    if (const auto failure = reader_.failure(batch.ticket.sequence)) {
      runtime_.end_at(batch.ticket.sequence, std::make_exception_ptr(failure->error()));
    }
  }

  void note_progress(std::uint64_t bytes) {
    auto known = runtime_.bytes_read.load();
    while (known < bytes && !runtime_.bytes_read.compare_exchange_weak(known, bytes)) {
    }
  }

  Lanes& lanes_;
  ReaderProcess& reader_;
  Runtime& runtime_;
  std::atomic<std::uint64_t> next_sequence_ = 0;
};

}  // namespace

Stats run_reader_writer(const Job& job, const Control& control, const Assemble& add_input,
                        const Assemble& add_sink) {
  const Limits limits = shared_limits(job);
  const std::string name = "the link between reader and writer";
  const bool tcp = job.processes.transport == Transport::tcp;
  std::vector<LaneEnds> ends(std::min(limits.threads, kMostLanes));
  for (LaneEnds& each : ends) {
    each = {tcp ? os::make_tcp_pair(name) : os::make_pipe(name), os::make_socket_pair(name)};
  }
  os::Ends reports = os::make_socket_pair(name);

  flush_log(control);
  os::Child child("linemill reader", os::Child::Signals::end_it, [&] {
    Link parent(std::move(reports.writing));
    be_reader(job, control, add_input, ends, parent);
  });
  reports.writing.close();

  Runtime runtime(job.text, limits);
  Lanes lanes(ends, &os::Ends::reading, runtime.gate);
  ReaderProcess reader(child, std::move(reports.reading), runtime);
  Control unlogged = control;
  unlogged.log = nullptr;
  bool has_new_rejects = false;
  const auto assemble = [&](Pipeline& pipeline) {
    reader.await_start();
    pipeline.source = std::make_unique<LaneSource>(lanes, reader, runtime);
    add_sink(runtime, pipeline);
    pipeline.before_publishing = [&] {
      reader.let_go_on();
      reader.outcome().stats();
      has_new_rejects = reader.has_rejects();
    };
    reader.let_go_on();
  };
  Stats written;
  try {
    written = run_pipeline(runtime, unlogged, assemble);
  } catch (const Error& error) {
    if (has_new_rejects) throw after_new_rejects(error);
    throw;
  }

  Stats stats = reader.outcome().stats();
  stats.seconds = written.seconds;
  stats.peak_memory += written.peak_memory;
  stats.threads += written.threads;
  stats.waiting += written.reading + written.in_steps + written.waiting;
  stats.writing += written.writing;
  stats.in_turns += written.in_turns;
  return stats;
}

}  // namespace linemill::remote
