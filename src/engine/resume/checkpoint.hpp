#pragma once

#include <string>
#include <vector>

#include "engine/identity.hpp"
#include "format/snapshot.hpp"
#include "io/sealed.hpp"

namespace linemill {

// The hidden folder in which a job keeps its progress and its unfinished files. docs/resume.md
// lists what it holds. Its files are replaced whole, and each is synced after what it vouches for.
class Checkpoint {
 public:
  static constexpr Seal kSeal{"\x89LMC\r\n\x1a\n", 1, "checkpoint",
                              "remove its folder to start afresh"};

  struct Owner {
    std::string digest;
    std::vector<Stamp> inputs;
    std::uint64_t seed = 0;  // for a job that names none
  };

  enum class Phase : std::uint8_t {
    working,
    stored,      // the steps are done, and their batches have yet to become the output
    publishing,  // the output is complete, and only has to take its names
  };

  struct State {
    Phase phase = Phase::working;
    Snapshot snapshot;                  // after working, only its account
    std::vector<std::string> obsolete;  // while publishing: see Staging
  };

  // The folder that belongs to an output.
  static std::string folder_for(const std::string& output, std::string_view purpose = "resume");

  // Locks the folder for as long as this object lives. Makes it, for this owner, if there is none.
  // Throws if another run has it.
  Checkpoint(std::string folder, Owner owner);

  std::uint64_t seed() const { return owner_.seed; }
  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const;
  // Throws unless the checkpoint was made for a job with this owner's digest.
  void require_same_job() const;
  // Throws unless these are the inputs that the checkpoint was made for, as they were then.
  void require_same(const std::vector<std::string>& inputs) const;
  [[noreturn]] void refuse(std::string_view cause) const;

  State load() const;
  void save(const State& state) const;

  // Once the job is done.
  void remove() const;
  // After a failure. A checkpoint that has no progress would only stand in the way. Returns whether
  // it is known to have some.
  bool remove_if_unused() const noexcept;

 private:
  void lock();
  void require_own_folder() const;
  void claim();
  void clear() const;
  void remove_remains() const noexcept;

  std::string folder_;
  Owner owner_;
  bool is_same_job_ = true;
  os::File lock_;
};

LINEMILL_RECORD(Checkpoint::Owner, digest, inputs, seed);
LINEMILL_RECORD(Checkpoint::State, phase, snapshot, obsolete);

}  // namespace linemill
