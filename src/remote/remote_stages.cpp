#include "remote/remote_stages.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "remote/endpoint.hpp"
#include "remote/key_file.hpp"

namespace linemill::remote {
namespace {

class RemoteStage final : public Stage {
 public:
  RemoteStage(std::shared_ptr<Pool> pool, std::uint32_t run) : pool_(std::move(pool)), run_(run) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<RemoteStage>(*this); }

  void apply(Batch& batch) override {
    // After a step such as --count or --lines, most batches have nothing to work on.
    const bool is_edge = batch.starts_input || batch.ends_job() || batch.stalled;
    const bool is_empty = batch.notes.asides.empty() && batch.text().empty() && batch.size() == 0;
    if (batch.layout && (is_edge || !is_empty)) {
      pool_->process(run_, batch);
    } else {
      batch.layout.reset();
    }
  }

 private:
  std::shared_ptr<Pool> pool_;
  std::uint32_t run_;
};

// Null for a step that goes to the processors. Even that is set up here first, so that a wrong one
// is reported as in any other mode.
std::unique_ptr<Stage> make_stage_if_local(const Step& step, Runtime& runtime) {
  if (step.is_served) return nullptr;
  auto stage = make_stage(step, runtime.stage_context());
  const bool stays = stage->is_ordered() || step.own_filter || step.own_rewrite;
  return stays ? std::move(stage) : nullptr;
}

// A `linemill serve`. Nobody can replace it for us, but it or its link may come back.
class DistantServer final : public Processor {
 public:
  DistantServer(Endpoint endpoint, std::shared_ptr<const TlsContext> tls,
                std::chrono::milliseconds silence)
      : endpoint_(std::move(endpoint)),
        name_("processor " + endpoint_.text()),
        tls_(std::move(tls)),
        silence_(silence) {}

  std::unique_ptr<Link> dial(const Patience& patience) const override {
    auto link = Link::connect(addresses(), name_, patience);
    link->secure(*tls_);
    return link;
  }

  void recover(const std::string& failure, bool was_up) override {
    const auto now = std::chrono::steady_clock::now();
    if (was_up) {
      if (++losses_ > kMostRecoveries) fail("{} ({} times)", failure, losses_);
      deadline_ = now + silence_;
      return;
    }
    if (now >= deadline_) throw Error(failure);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

  bool is_distant() const override { return true; }

 private:
  std::vector<os::Address> addresses() const {
    try {
      return os::resolve(endpoint_.host, endpoint_.port, name_);
    } catch (const Error& error) {
      throw LinkError(LinkError::Cause::closed, error.what());
    }
  }

  const Endpoint endpoint_;
  const std::string name_;
  const std::shared_ptr<const TlsContext> tls_;
  const std::chrono::milliseconds silence_;
  unsigned losses_ = 0;
  std::chrono::steady_clock::time_point deadline_;  // for coming back; past if it was never up
};

}  // namespace

void add_remote_stages(const Job& job, Processors processors, std::string secret, Runtime& runtime,
                       Pipeline& pipeline) {
  pipeline.steps = planned_steps(job, runtime.read_context());
  Plan plan{job.text, {}};
  Stages& stages = pipeline.stages;
  for (const Step& step : pipeline.steps) {
    if (auto stage = make_stage_if_local(step, runtime)) {
      stages.push_back(std::move(stage));
      continue;
    }
    if (stages.empty() || stages.back() != nullptr) {
      stages.emplace_back();
      plan.runs.emplace_back();
    }
    plan.runs.back().push_back(step);
  }

  const auto pool = std::make_shared<Pool>(std::move(processors), plan, std::move(secret),
                                           job.processes.silence, runtime);
  std::uint32_t run = 0;
  for (auto& stage : stages) {
    if (stage == nullptr) stage = std::make_unique<RemoteStage>(pool, run++);
  }
  if (run == 0) return;
  const Limits& limits = runtime.limits;
  pipeline.workers = std::clamp(pool->blocks_in_flight(), limits.threads, limits.most_workers);
}

Processors servers_of(const Job& job) {
  const ProcessOptions& options = job.processes;
  const std::vector<Endpoint> endpoints(options.connect.begin(), options.connect.end());
  const auto tls =
      std::make_shared<TlsContext>(TlsContext::Side::client, read_key(options.key_file));
  Processors servers;
  for (const Endpoint& endpoint : endpoints) {
    servers.push_back(std::make_unique<DistantServer>(endpoint, tls, options.silence));
  }
  return servers;
}

}  // namespace linemill::remote
