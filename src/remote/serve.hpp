#pragma once

#include "os/event.hpp"
#include "remote/session.hpp"

namespace linemill::remote {

// Is a processor for all who connect, until `stop` is set.
void serve(const os::File& listener, Offer offer, const os::Event& stop);

}  // namespace linemill::remote
