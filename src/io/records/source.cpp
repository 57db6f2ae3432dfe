#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "io/records/scanner.hpp"
#include "io/records/schema.hpp"

namespace linemill::records {
namespace {

os::File open_input(const std::string& path) {
  return path == "-" ? os::File::duplicate(STDIN_FILENO, "standard input")
                     : os::File::open(path, O_RDONLY | O_NOCTTY);
}

// Standard input is read as a stream, since a redirect may not start at the file's first byte.
std::optional<std::uint64_t> size_of(const os::File& file, const std::string& path) {
  const os::Status status = file.status();
  if (path == "-" || !os::is_regular(status)) return std::nullopt;
  return status.st_size;
}

class FileSource final : public Source {
 public:
  FileSource(const std::string& path, const Type& wanted, const std::string& wanted_schema,
             const RecordReaderOptions& options)
      : file_(open_input(path)),
        window_(file_, size_of(file_, path)),
        scanner_(window_, options, wanted_schema) {
    if (scanner_.schema() == wanted_schema) return;
    try {
      stored_ = parse_schema(scanner_.schema());
      plan = plan_reading(stored_, wanted);
    } catch (const Error& error) {
      fail("{}: {}", file_.name(), error.what());
    }
  }

  bool next_block() override {
    if (at != end) give_up_block("a block has bytes after its last record");
    while (const auto block = scanner_.next()) {
      if (block->header.is_end_mark()) continue;
      block_ = *block;
      at = block->payload.data();
      end = at + block->payload.size();
      left = block->header.records;
      return true;
    }
    return false;
  }

  void reject(const std::exception& why) override { give_up_block(why.what()); }
  const std::vector<RecordLoss>& losses() const override { return scanner_.losses(); }

 private:
  void give_up_block(std::string_view cause) {
    const std::uint64_t bytes = end - at;
    const BlockHeader& header = block_.header;
    scanner_.lose({block_.position + header.size() - bytes,
                   bytes,
                   header.first_record + header.records - left,
                   left,
                   {}},
                  cause);
    at = end;
    left = 0;
  }

  os::File file_;
  Window window_;
  Scanner scanner_;
  Type stored_;  // the plan points into it
  Block block_{};
};

}  // namespace

std::unique_ptr<Source> open_source(const std::string& path, const Type& type,
                                    const RecordReaderOptions& options) {
  return std::make_unique<FileSource>(path, type, serialise_schema(type), options);
}

void throw_not_one_record(const std::string& path, bool has_more) {
  fail("{}: the file holds {}", path, has_more ? "more than one record" : "no record");
}

}  // namespace linemill::records
