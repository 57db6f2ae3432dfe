#pragma once

#include <unistd.h>

#include <functional>
#include <linemill/linemill.hpp>
#include <map>

#include "scratch.hpp"

// Small jobs of each kind of output, for the tests that put faults in their way.
namespace linemill::testing {

// By their paths below a folder. A folder's own path ends in a slash.
using Files = std::map<std::string, std::string>;

struct Scenario {
  std::string name;
  Files before;
  // The job's paths are relative to the current folder.
  std::function<void(Job&)> describe;
  bool merges = false;  // the folder "d", which is made first from `before` and the same job
};

inline std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
  return out << scenario.name;
}

inline std::vector<Scenario> scenarios() {
  const std::string lines = "a 1\nb 2\nc 3\na 4\nb 5\nc 6";
  const auto to = [](const std::string& output) {
    return [output](Job& job) { job.output = output; };
  };
  const auto split = [](Job& job) {
    job.output = "p{}";
    job.split_lines = 2;
    job.force = true;
  };
  const auto by_key = [](Job& job) {
    job.output = "k-{}";
    job.split_by = "1";
    job.force = true;
  };
  return {
      {"NewFile", {{"in", lines}}, to("out")},
      {"Replacement", {{"in", lines}, {"out", "old"}}, to("out")},
      {"Gzip", {{"in", lines}, {"out.gz", "old"}}, to("out.gz")},
      {"Records",
       {{"in", lines}, {"out", "old"}},
       [](Job& job) {
         job.output = "out";
         job.to = Format::records;
       }},
      {"Rejects",
       {{"in", "\xff\n" + lines + "\n\xfe\n"}, {"out", "old"}, {"bad", "old"}},
       [](Job& job) {
         job.output = "out";
         job.rejects = "bad";
       }},
      {"NewParts", {{"in", lines}}, split},
      {"OldParts", {{"in", lines}, {"p00001", "old"}, {"p00003", "old"}, {"p00004", "old"}}, split},
      {"Keys", {{"in", "c 0\n" + lines}, {"k-a", "old"}, {"k-c", "old"}}, by_key},
      {"InPlace",
       {{"in", lines}, {"same", "x\n"}},
       [](Job& job) {
         job.inputs = {"in", "same"};
         job.in_place = true;
         job.memory = 1 << 24;  // which is too little for more than one file at a time
       }},
      {"Shard",
       {{"in", lines}},
       [](Job& job) {
         job.output = "d";
         job.shard = {1, 1};
       }},
      {"Merge", {{"in", lines}, {"out", "old"}}, to("out"), true},
  };
}

// Makes an empty folder the current one. It is in memory if it can be, where syncs take no time.
class Workplace {
 public:
  explicit Workplace(Scenario scenario, bool resumes)
      : scenario_(std::move(scenario)),
        scratch_(access("/dev/shm", W_OK) == 0 ? "/dev/shm/" : ::testing::TempDir()) {
    std::filesystem::current_path(scratch_.path(""));
    job.inputs = {"in"};
    job.steps = {step("drop", "2")};
    job.block_size = 12;
    job.threads = 2;
    job.checkpoint_interval = {};
    scenario_.describe(job);
    // The key of a line that has lost its second character would be all of it.
    if (!job.split_by.empty()) job.steps = {step("drop", "3")};
    put(scenario_.before);
    if (scenario_.merges) make_shards();
    job.resume = resumes;
    before = files();
    rejected = run().rejected;
    after = files();
    put(before);
  }
  Workplace(const Workplace&) = delete;
  ~Workplace() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
  }

  Stats run() const {
    return scenario_.merges ? merge(shards_.path("d"), job) : linemill::run(job);
  }

  static void put(const Files& files) {
    for (const auto& entry : std::filesystem::directory_iterator(".")) remove_all(entry);
    for (const auto& [path, bytes] : files) {
      if (path.ends_with('/')) {
        std::filesystem::create_directory(path);
      } else {
        std::ofstream(path, std::ios::binary) << bytes;
      }
    }
  }

  // What users see: no folders, no checkpoint, and for a shard what it merges to.
  Files files() const {
    Files found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(".")) {
      const std::string path = entry.path().string().substr(2);
      if (path.find(".linemill-resume-") != std::string::npos || path == "d") continue;
      found[path] = path.starts_with("d/shard") ? merged() : scratch_.read(path);
    }
    return found;
  }

  static std::vector<std::string> checkpoints() {
    std::vector<std::string> folders;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(".")) {
      if (entry.path().filename() == "job") folders.push_back(entry.path().parent_path());
    }
    return folders;
  }

  Job job;
  Files before;
  Files after;                 // a run without a fault
  std::uint64_t rejected = 0;  // by that run

 private:
  void make_shards() {
    Job sharded = job;
    sharded.output = shards_.path("d");
    for (const unsigned number : {1, 2}) {
      sharded.shard = {number, 2};
      linemill::run(sharded);
    }
    job.inputs.clear();
    job.steps.clear();
  }

  std::string merged() const {
    Job options;
    options.output = shards_.path("merged");
    const std::string error = error_of([&] { merge("d", options); });
    const std::string bytes = shards_.read("merged");
    std::filesystem::remove(options.output);
    return error + bytes;
  }

  const std::filesystem::path previous_ = std::filesystem::current_path();
  const Scenario scenario_;
  const Scratch scratch_;
  const Scratch shards_;
};

inline std::string name_of_test(const ::testing::TestParamInfo<Scenario>& info) {
  return info.param.name;
}

}  // namespace linemill::testing
