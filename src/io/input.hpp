#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/characters.hpp"
#include "io/compression.hpp"
#include "io/reader.hpp"
#include "os/file.hpp"

namespace linemill {

// An input that has been looked at but not opened, so that a job can have more of them than
// descriptors and still fail early on a wrong name.
struct Input {
  // "-" is standard input.
  static Input of_path(const std::string& path);
  static Input of_memory(std::string_view text);

  // Whether reading it never waits for another process.
  bool is_at_hand() const { return memory || os::is_regular(status); }
  std::optional<std::uint64_t> size() const;

  std::string path;
  std::string name;  // for messages
  os::Status status{};
  std::optional<std::string_view> memory;
};

struct OpenInput {
  std::shared_ptr<Reader> reader;
  bool has_mark = false;  // UTF-8's, which the output repeats

  bool is_records = false;  // a record file, which is never decoded

  // How the text is stored.
  Compression compression = Compression::none;
  std::string encoding;  // as iconv names it; empty if the text is not decoded
  bool has_encoded_mark = false;
};

// Opens the input and reads its first chunk, which is then filled and has no byte-order mark. The
// reader gives the text decompressed, and decoded if it has UTF-16's mark or `encoding` is given.
OpenInput open_input(const Input& input, const ReadContext& context, Chunk& first,
                     const std::string& encoding = {});

// Throws a usage Error unless `encoding` is empty or one that open_input() can decode.
void check_encoding(const std::string& encoding);

}  // namespace linemill
