#pragma once

#include <linemill/records/streams.hpp>

#include "io/records/framing.hpp"
#include "os/file.hpp"

namespace linemill::records {

// Where appending goes on.
struct AppendPoint {
  std::optional<BlockHeader> next;  // empty if the file stops short of a whole header
  std::vector<RecordLoss> losses;
};

// Only reads. Throws unless the file has this schema, and all that lies after `next` is the end
// mark or what a crash leaves.
AppendPoint find_append_point(const os::File& file, const std::string& schema);

}  // namespace linemill::records
