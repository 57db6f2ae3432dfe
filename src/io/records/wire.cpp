#include <linemill/records/wire.hpp>

#include "base/error.hpp"

namespace linemill::records {

void throw_malformed(const char* why) {
  fail("malformed record: {}", why);
}

void throw_no_room(std::size_t needed, std::size_t room) {
  fail_usage("the value needs {} bytes, and there is room for {}", needed, room);
}

Count read_long_count(const char* at, const char* end) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    require_bytes(at, end, 1);
    const std::uint64_t byte = static_cast<unsigned char>(*at++);
    if (shift == 63 && byte > 1) throw_malformed("a length has more than 64 bits");
    if (shift > 0 && byte == 0) throw_malformed("a length is not in its shortest form");
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return {value, at};
  }
}

Count read_checked_count(const char* at, const char* end, std::size_t each) {
  const Count count = read_long_count(at, end);
  if (count.value > static_cast<std::size_t>(end - count.next) / each) {
    throw_malformed("a length is larger than the data");
  }
  return count;
}

}  // namespace linemill::records
