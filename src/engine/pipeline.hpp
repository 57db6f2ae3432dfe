#pragma once

#include <functional>
#include <memory>

#include "engine/attendant.hpp"
#include "engine/course.hpp"
#include "engine/rejects.hpp"
#include "engine/runtime.hpp"
#include "format/batch.hpp"
#include "steps/plan.hpp"

namespace linemill {

// Where batches come from.
class Source {
 public:
  // One worker's access to the source. It owns the memory of the batch that it last gave.
  class Feed {
   public:
    virtual ~Feed() = default;
    // Fills the batch and numbers its ticket: 0, 1, 2... across all feeds, with `last` set on the
    // final one. False if there is none left. If it throws, the ticket has its number.
    virtual bool next(Batch& batch) = 0;
    // A step had enough within the batch that this feed last gave.
    virtual void ended_early(const Batch& /*batch*/) {}
  };

  virtual ~Source() = default;
  // Thread-safe.
  virtual std::unique_ptr<Feed> feed() = 0;
};

// Where batches go.
class Sink {
 public:
  // One worker's access to the sink.
  class Drain {
   public:
    virtual ~Drain() = default;
    // Called for every batch up to the one that ends the job, well or not, and from all workers at
    // once: a sink takes whatever turns it needs.
    virtual void write(Batch& batch) = 0;
  };

  virtual ~Sink() = default;
  // Thread-safe.
  virtual std::unique_ptr<Drain> drain() = 0;

  struct Saved {
    std::string state;  // to go on from, as Staging::saved
    os::File unsynced;  // that the state vouches for, if any
  };
  // For a sink that can be resumed, between two batches.
  virtual Saved save() { return {}; }

  // After the last batch of a job that went well: everything that can fail or take long.
  virtual void seal() {}
  // Makes the output visible. A sink that is destroyed without this call leaves nothing behind.
  virtual void publish() {}
};

struct Pipeline {
  Course course;
  std::vector<Step> steps;  // which the stages may refer to
  Stages stages;
  std::unique_ptr<Source> source;
  std::unique_ptr<Sink> sink;
  std::unique_ptr<RejectFile> rejects;  // may be null
  // In place of the job's threads, for workers that spend their time waiting for other processes.
  std::optional<unsigned> workers;
  // The last word on whether the output appears. It throws to say no.
  std::function<void()> before_publishing;
};

// Has `assemble` fill in a pipeline, runs it and publishes its output. Whatever can wait for
// another process, `assemble` included, happens on other threads, while this one serves `control`.
Stats run_pipeline(Runtime& runtime, const Control& control,
                   const std::function<void(Pipeline&)>& assemble);

}  // namespace linemill
