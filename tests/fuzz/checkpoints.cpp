// Checkpoints and shards. A real one of each kind is damaged, and then its checksums may be forged.
// Without that, the job gives its right result or an error. With it, it may give anything, but it
// must not crash, hang, or touch a file outside its output's folder.

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <linemill/linemill.hpp>
#include <map>
#include <sstream>

#include "base/checksum.hpp"
#include "engine/shards/shard_file.hpp"
#include "support/harness.hpp"

namespace linemill::fuzz {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

// A folder of its own that is the current one while it lives. It is in memory, where syncs are
// free.
class Workplace {
 public:
  Workplace() {
    static const struct Made {
      Made() { expect(mkdtemp(path.data()) != nullptr, "a folder in /dev/shm"); }
      ~Made() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
      }
      std::string path = "/dev/shm/linemill-XXXXXX";
    } made;
    fs::current_path(made.path);
  }
  Workplace(const Workplace&) = delete;
  ~Workplace() {
    std::error_code ignored;
    fs::current_path(previous_, ignored);
  }

 private:
  fs::path previous_ = fs::current_path();
};

Files files_in(const std::string& folder) {
  Files files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_directory()) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    files[entry.path()] = bytes.str();
  }
  return files;
}

void put(const Files& files) {
  fs::remove_all("out");
  fs::create_directory("out");
  for (const auto& [path, bytes] : files) {
    fs::create_directories(fs::path(path).parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
  }
}

struct Case {
  void finish() const { merges ? merge("out/d", job) : run(job); }

  Job job;
  bool merges = false;
  Files stored;
  std::vector<std::string> parsed;  // those of them that are more than output
  Files expected;
};

Files results() {
  fs::remove_all("out/d");
  return files_in("out");
}

Case make_case(const std::string& input, std::vector<Step> steps, const std::string& output,
               bool merges, const std::string& split_by = "") {
  Case made{{}, merges, {}, {}, {}};
  Job& job = made.job;
  job.output = "out/" + output;
  job.split_by = split_by;
  job.split_lines = split_by.empty() && output.starts_with("p{}") ? 20 : 0;
  job.rejects = "out/bad";
  job.threads = 1;
  job.memory = 16 << 20;
  job.block_size = 128;
  Job first = job;
  first.inputs = {input};
  first.steps = std::move(steps);
  put({});
  if (merges) {
    first.split_lines = 0;
    first.split_by.clear();
    first.output = "out/d";
    if (output == "all") first.to = Format::records;
    for (const unsigned number : {1, 2}) run((first.shard = {number, 2}, first));
  } else {
    first.resume = true;
    job = first;
    first.checkpoint_interval = {};
    first.max_line = 70;
    try {
      run(first);
    } catch (const Error&) {
      expect(!files_in("out").empty(), "the long line stops the job after a checkpoint");
    }
  }
  made.stored = files_in("out");
  for (const auto& [path, bytes] : made.stored) {
    if (merges || path.ends_with("/job") || path.ends_with("/state")) made.parsed.push_back(path);
  }
  made.finish();
  made.expected = results();
  return made;
}

const std::vector<Case>& cases() {
  static const std::vector<Case> all = [] {
    std::string csv = "k,n,v\n";
    std::string json;
    for (int i = 0; i < 50; ++i) {
      const std::string n = i == 3 ? "x" : std::to_string(i);
      const std::string v(i == 48 ? 80 : 1, 'v');
      csv += fmt::format("{},{},\"{}\n\"\n{}", i % 2, n, v, i == 5 ? ",,\n" : "");
      json += fmt::format(R"({{"k":{},"n":"{}","v":"{}"}}{})", i % 2, n, v, '\n');
    }
    put({{"in/t.csv", csv}, {"in/t.jsonl", json}});
    const Step where = step("where", "n>0");
    return std::vector<Case>{
        make_case("in/t.csv", {where, step("number")}, "all.gz", false),
        make_case("in/t.csv", {where}, "p{}.csv", false),
        make_case("in/t.jsonl", {where}, "p{}.lmr", false),
        make_case("in/t.jsonl", {}, "all.lmr", false),
        make_case("in/t.csv", {}, "p{}", false, "k"),
        make_case("in/t.csv", {where}, "p{}.jsonl", true),
        make_case("in/t.csv", {where}, "p{}.csv", true, "k"),
        make_case("in/t.jsonl", {step("count-by", "k,v"), step("head", "3")}, "all.csv", true),
        make_case("in/t.csv", {step("count")}, "all.txt", true),
        make_case("in/t.csv", {}, "all", true),
    };
  }();
  return all;
}

void forge_seal(std::string& bytes, std::size_t from, std::size_t to) {
  constexpr std::size_t kHead = 16;
  if (from > to || to - from < kHead) return;
  const std::string_view value = std::string_view(bytes).substr(from + kHead, to - from - kHead);
  bytes.replace(from + kHead - 4, 4, encode(crc32c(value)));
}

void forge_shard(std::string& bytes) {
  if (bytes.size() < FrameHeader::kSize) return;
  const std::size_t end = bytes.size() - 8;
  const std::size_t frames_size = std::min(decode<std::uint64_t>(bytes.substr(end)), end);
  forge_seal(bytes, frames_size, end);
  for (std::size_t at = 0; at + FrameHeader::kSize <= frames_size;) {
    auto header = decode<FrameHeader>(bytes.substr(at, FrameHeader::kSize));
    const std::string_view body = std::string_view(bytes).substr(
        at + FrameHeader::kSize, header.head_size + header.bulk_size);
    header.checksum = crc32c(body);
    bytes.replace(at, FrameHeader::kSize, encode(header));
    at += FrameHeader::kSize + body.size();
  }
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> all;
  for (int index = 0; index < 10; ++index) {
    for (const int file : {0, 1}) {
      for (const int forged : {0, 1}) {
        all.push_back(Input::of({index, file, forged}, {std::string{0, 0, 40, 1}}));
      }
    }
  }
  return all;
}

std::vector<std::string_view> words() {
  return {};
}

void check(Input& input) {
  const Workplace place;
  const Case& chosen = cases()[input.byte() % cases().size()];
  static const Files inputs = files_in("in");
  Files files = chosen.stored;
  std::string& bytes = files[chosen.parsed[input.byte() % chosen.parsed.size()]];
  const bool is_forged = input.flag();
  bytes = damaged(bytes, input.piece());
  if (is_forged) chosen.merges ? forge_shard(bytes) : forge_seal(bytes, 0, bytes.size());

  put(files);
  try {
    chosen.finish();
    expect(is_forged || files == chosen.stored, "any damage is noticed");
    expect(files != chosen.stored || results() == chosen.expected, "the result of the job");
  } catch (const Error&) {
    expect(files != chosen.stored, "an intact checkpoint or shard is taken");
  }
  expect(files_in("in") == inputs, "the inputs stay");
}

}  // namespace linemill::fuzz
