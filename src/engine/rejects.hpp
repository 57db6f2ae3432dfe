#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/destination.hpp"

namespace linemill {

// The file of --rejects: a JSON line for each bad record. It appears with the output, and only its
// owner may read it, since it holds records as they were read. Not thread-safe.
class RejectFile {
 public:
  RejectFile(const std::string& path, bool sync, const os::Event& stop);

  void add(std::string_view file, std::uint64_t line, std::string_view reason,
           std::string_view record);
  void flush();
  void seal();
  void publish() { destination_.commit(); }

 private:
  void add_text(std::string_view text);

  Destination destination_;
  std::string pending_;
};

}  // namespace linemill
