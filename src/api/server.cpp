#include <linemill/server.hpp>

#include "base/error.hpp"
#include "os/thread.hpp"
#include "remote/endpoint.hpp"
#include "remote/key_file.hpp"
#include "remote/serve.hpp"

namespace linemill {
namespace {

remote::Offer offer_of(const ServerOptions& options) {
  for (const auto& [name, step] : options.steps) {
    if (step.in_order || !(step.own_filter || step.own_rewrite)) {
      fail_usage("the served step '{}' must be a filter() or rewrite() that needs no order", name);
    }
  }
  Job job;
  job.threads = options.threads;
  job.memory = options.memory;
  remote::Offer offer{nullptr, "", options.steps, Limits::of(job), options.log};
  offer.tls = std::make_shared<remote::TlsContext>(remote::TlsContext::Side::server,
                                                   remote::read_or_make_key(options.key_file));
  return offer;
}

}  // namespace

struct Server::State {
  os::File listener;
  std::string address;
  os::Event stop;
  std::thread thread;
};

Server::Server(const ServerOptions& options) : state_(std::make_unique<State>()) {
  if (options.listen.empty()) fail_usage("serve needs --listen [HOST:]PORT");
  if (options.key_file.empty()) fail_usage("serve needs --key-file FILE");
  const remote::Endpoint endpoint(options.listen);
  const remote::Offer offer = offer_of(options);
  State& state = *state_;
  state.listener = os::listen(os::resolve(endpoint.host, endpoint.port, endpoint.text()).front());
  state.address = os::address_of(state.listener).text();
  state.thread =
      os::start_thread([&state, offer] { remote::serve(state.listener, offer, state.stop); });
}

Server::~Server() {
  state_->stop.set();
  state_->thread.join();
}

const std::string& Server::address() const {
  return state_->address;
}

}  // namespace linemill
