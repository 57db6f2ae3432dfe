#pragma once

#include <cstdint>
#include <linemill/error.hpp>
#include <string>
#include <string_view>

#include "io/destination.hpp"

namespace linemill {

// The file of --rejects: a JSON line for each bad record. It appears with the output, and only its
// owner may read it, since it holds records as they were read. Not thread-safe.
class RejectFile {
 public:
  // For a job that can be resumed, `kept` is a copy, which the file starts with.
  RejectFile(const std::string& path, bool sync, const os::Event& stop,
             const std::optional<Kept>& kept);

  void add(std::string_view file, std::uint64_t line, std::string_view reason,
           std::string_view record);
  void flush();
  // Syncs the copy, and returns its size.
  std::uint64_t save();
  void seal();
  void publish() { destination_.commit(); }

 private:
  void add_text(std::string_view text);

  Destination destination_;
  std::string pending_;
  os::File copy_;
  std::uint64_t size_ = 0;
  std::uint64_t synced_ = 0;
};

// The error, for a failure that comes after the file of rejects has taken its name.
Error after_new_rejects(const Error& error);

}  // namespace linemill
