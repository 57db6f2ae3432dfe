#pragma once

#include <linemill/encoding.hpp>

#include "base/error.hpp"
#include "engine/runtime.hpp"
#include "format/record_packer.hpp"
#include "io/file_writer.hpp"
#include "io/staging.hpp"

namespace linemill {

LINEMILL_RECORD(FileWriter::Written, size, pending);

// The state that a sink saved at the last checkpoint, or an empty one. Views point into `staging`.
template <class State>
State restored(const Staging* staging) {
  if (staging == nullptr || staging->saved.empty()) return {};
  try {
    return decode<State>(staging->saved);
  } catch (const Error&) {
    fail("{}: the checkpoint is damaged; remove it to start afresh",
         os::folder_of(staging->folder));
  }
}

// A file that a sink writes: a new one or, with `staging`, one that goes on after `written`.
struct OutputFile {
  // Checkpoints store it.
  struct State {
    FileWriter::Written written;
    RecordPacker::State packer;
  };

  OutputFile(const std::string& path, bool sync, const Packing& packing, Runtime& runtime,
             const Staging* staging, const FileWriter::Written& written = {})
      : destination(staging != nullptr
                        ? Destination(path, staging->file_for(os::follow_links(path), written.size))
                        : Destination(path, sync, &runtime.aborted)),
        writer(destination, packing, runtime.gate, runtime.budget, written) {}

  // For another thread to sync.
  os::File duplicate() const {
    return os::File::duplicate(destination.file().descriptor(), destination.file().name());
  }

  Destination destination;
  FileWriter writer;
};
LINEMILL_RECORD(OutputFile::State, written, packer);

}  // namespace linemill
