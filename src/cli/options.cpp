#include "cli/options.hpp"

#include <algorithm>
#include <limits>
#include <linemill/log.hpp>
#include <utility>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "table/formats.hpp"

namespace linemill::cli {
namespace {

using Value = std::string_view;

std::uint64_t count_of(Value value) {
  const auto count = parse_count(value);
  if (!count) fail_usage("not a whole number");
  return *count;
}

unsigned positive_count_of(Value value) {
  const std::uint64_t count = count_of(value);
  if (count == 0) fail_usage("must be at least 1");
  return std::min<std::uint64_t>(count, std::numeric_limits<unsigned>::max());
}

std::uint64_t size_of(Value value) {
  const auto size = parse_size(value);
  if (!size || *size == 0) fail_usage("not a size like 4096, 64K, 300M or 2G");
  return *size;
}

template <class T>
T choice_of(Value value, std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (name == value) return choice;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  fail_usage("choose from {}", names);
}

constexpr bool kForShardsToo = true;
constexpr bool kForSubmitter = true;

constexpr Option kText[] = {
    {"bytes", 0, "", "count bytes, not UTF-8 characters",
     [](Command& c, Value) { c.job.text.bytes = true; }},
    {"fixed-strings", 'F', "", "take patterns and replacement texts literally",
     [](Command& c, Value) { c.job.text.fixed_strings = true; }},
    {"ignore-case", 'i', "", "ignore case in patterns and in --grep-file",
     [](Command& c, Value) { c.job.text.ignore_case = true; }},
    {"seed", 0, "N", "make --sample repeatable",
     [](Command& c, Value v) { c.job.seed = count_of(v); }},
};

constexpr Option kInput[] = {
    {"eol", 0, "lf|cr|nul", "what ends a line; lf, the default, also takes CRLF",
     [](Command& c, Value v) {
       c.job.text.eol = choice_of<Eol>(v, {{"lf", Eol::lf}, {"cr", Eol::cr}, {"nul", Eol::nul}});
     }},
    {"encoding", 0, "NAME", "decode the input from gbk, latin1 or another of iconv's",
     [](Command& c, Value v) { c.job.encoding = v; }},
    {"skip", 0, "N", "leave out the first N lines of each input",
     [](Command& c, Value v) { c.job.skip = count_of(v); }},
    {"max-line", 0, "SIZE", "refuse a longer line (256M; at most 2G)",
     [](Command& c, Value v) { c.job.max_line = size_of(v); }},
};

template <Format kFormat>
void set_format(Command& command, Value /*value*/) {
  if (command.job.format.value_or(kFormat) != kFormat) fail_usage("the input has one format");
  command.job.format = kFormat;
}

std::string text_of(Value value) {
  if (value.empty()) fail_usage("must not be empty");
  return std::string(value);
}

constexpr Option kTables[] = {
    {"plain", 0, "", "fields are split at blanks, or at SEP (the default)",
     set_format<Format::plain>},
    {"csv", 0, "", "the input is CSV (the default for .csv)", set_format<Format::csv>},
    {"tsv", 0, "", "the input is TSV (.tsv, .tab)", set_format<Format::tsv>},
    {"jsonl", 0, "", "the input is JSON Lines (.jsonl, .ndjson)", set_format<Format::jsonl>},
    {"delimiter", 'd', "SEP", "what separates the fields; \\t is a tab",
     [](Command& c, Value v) {
       std::string& separator = c.job.separator = text_of(v);
       for (std::size_t at = 0; (at = separator.find("\\t", at)) != std::string::npos;) {
         separator.replace(at, 2, "\t");
       }
     }},
    {"header", 0, "", "the first row names the columns; there are no titles",
     [](Command& c, Value) { c.job.header = Header::present; }},
    {"no-header", 0, "", "the first row is a record; from JSON, write no header",
     [](Command& c, Value) { c.job.header = Header::absent; }},
    {"comment", 0, "PREFIX", "lines that start so are no records",
     [](Command& c, Value v) { c.job.comment = text_of(v); }},
    {"to", 0, "csv|tsv|jsonl|records", "convert to this format",
     [](Command& c, Value v) {
       c.job.to = format_named(v);
       if (!c.job.to || c.job.to == Format::plain)
         fail_usage("choose from csv, tsv, jsonl, records");
     },
     kForShardsToo},
    {"rejects", 0, "FILE", "write bad records to FILE, and go on",
     [](Command& c, Value v) { c.job.rejects = text_of(v); }, kForShardsToo},
};

constexpr Option kOutput[] = {
    {"output", 'o', "FILE", "write FILE, which appears whole or not at all",
     [](Command& c, Value v) {
       if (c.job.output != "-") fail_usage("a job has one output");
       c.job.output = v;
     }},
    {"level", 0, "N", "how hard to compress .gz (6) or .zst (3)",
     [](Command& c, Value v) { c.job.level = positive_count_of(v); }},
    {"in-place", 0, "", "replace each FILE with its own result",
     [](Command& c, Value) { c.job.in_place = true; }},
    {"split", 0, "SIZE", "write parts of at most SIZE, named by -o 'part-{}.txt'",
     [](Command& c, Value v) { c.job.split = size_of(v); }},
    {"split-lines", 0, "N", "write parts of at most N records",
     [](Command& c, Value v) {
       c.job.split_lines = count_of(v);
       if (c.job.split_lines == 0) fail_usage("must be at least 1");
     }},
    {"split-by", 0, "FIELD", "a file for each key, named by -o 'city-{}.csv'",
     [](Command& c, Value v) { c.job.split_by = text_of(v); }},
    {"force", 0, "", "replace old parts; edit hard-linked files in place",
     [](Command& c, Value) { c.job.force = true; }},
    {"to-eol", 0, "lf|crlf", "rewrite every line ending",
     [](Command& c, Value v) {
       c.job.text.to_eol = choice_of<ToEol>(v, {{"lf", ToEol::lf}, {"crlf", ToEol::crlf}});
     }},
    {"sync", 0, "", "sync new files to disk, as replaced ones always are",
     [](Command& c, Value) { c.job.sync = true; }, kForShardsToo},
    {"resume", 0, "", "keep checkpoints, and go on from the last after a crash",
     [](Command& c, Value) { c.job.resume = true; }, kForShardsToo},
};

constexpr Option kRunning[] = {
    {"threads", 0, "N", "workers (the CPUs that affinity and cgroups allow)",
     [](Command& c, Value v) { c.job.threads = positive_count_of(v); }, kForShardsToo},
    {"memory", 0, "SIZE", "bound all buffers and tables (half of what is allowed)",
     [](Command& c, Value v) { c.job.memory = size_of(v); }, kForShardsToo},
    {"block-size", 0, "SIZE", "how much a worker takes at a time (512K)",
     [](Command& c, Value v) { c.job.block_size = size_of(v); }},
    {"io", 0, "read|mmap|uring", "how files are read; uring spares the page cache",
     [](Command& c, Value v) {
       c.job.io = choice_of<Io>(v, {{"read", Io::read}, {"mmap", Io::mmap}, {"uring", Io::uring}});
     }},
};

constexpr Option kProcesses[] = {
    {"reader-writer", 0, "", "read and transform in one process, write in another",
     [](Command& c, Value) { c.job.processes.reader_writer = true; }},
    {"transport", 0, "pipe|tcp", "what joins those two (pipe)",
     [](Command& c, Value v) {
       using enum Transport;
       c.job.processes.transport = choice_of<Transport>(v, {{"pipe", pipe}, {"tcp", tcp}});
     }},
    {"processors", 0, "N", "run the steps in N supervised processes",
     [](Command& c, Value v) { c.job.processes.processors = positive_count_of(v); }},
    {"connect", 0, "[HOST:]PORT,...", "run the steps on these servers",
     [](Command& c, Value v) {
       for (std::size_t at = 0; at <= v.size(); at += c.job.processes.connect.back().size() + 1) {
         c.job.processes.connect.emplace_back(v.substr(at, v.find(',', at) - at));
       }
     }},
    {"listen", 0, "[HOST:]PORT", "where `linemill serve` listens; no HOST means loopback",
     [](Command& c, Value v) {
       if (c.action == Command::Action::run) fail_usage("only `linemill serve` listens");
       c.listen = v;
     }},
    {"key-file", 0, "FILE", "the shared key; serve makes a missing one",
     [](Command& c, Value v) { c.job.processes.key_file = v; }},
};

constexpr Option kClusters[] = {
    {"shard", 0, "K/N", "do the Kth of N shares of the input, into -o DIR",
     [](Command& c, Value v) {
       const std::size_t slash = v.find('/');
       if (slash == Value::npos) fail_usage("not a share like 3/8");
       c.job.shard = {positive_count_of(v.substr(0, slash)),
                      positive_count_of(v.substr(slash + 1))};
     }},
    {"slurm", 0, "N", "run as a Slurm array of N shards and a merge, and wait",
     [](Command& c, Value v) { c.slurm = positive_count_of(v); }},
    {"sbatch", 0, "OPTION", "pass this to sbatch, such as --time=30; may repeat",
     [](Command& c, Value v) {
       // sbatch would take any other word for the script to run.
       if (!v.starts_with('-') || v.find_first_not_of('-') == Value::npos) {
         fail_usage("not one word like --partition=short");
       }
       if (constexpr Value kLimit = "--array=%"; v.starts_with(kLimit)) {
         if (!parse_count(v.substr(kLimit.size()))) fail_usage("not a number after the %");
         c.slurm_limit = v.substr(kLimit.size() - 1);
         return;
       }
       if (v.starts_with("--ar") || v.starts_with("-a")) {
         fail_usage("linemill chooses the array; --array=%N lets N shards run at a time");
       }
       c.sbatch.emplace_back(v);
     }},
};

constexpr Option kReporting[] = {
    {"progress", 0, "", "show progress (the default on a terminal free of data)",
     [](Command& c, Value) { c.progress = Command::Bar::on; }},
    {"quiet", 'q', "", "show no progress",
     [](Command& c, Value) { c.progress = Command::Bar::off; }},
    {"stats", 0, "[=json]", "report counts, memory and times on stderr at the end",
     [](Command& c, Value v) {
       using Report = Command::Report;
       c.stats = v.empty() ? Report::text : choice_of<Report>(v, {{"json", Report::json}});
     }},
    {"log", 0, "FILE|syslog", "append the run's own log to FILE, or send it to syslog",
     [](Command& c, Value v) { c.log = v; }},
    {"log-level", 0, "debug|info|warning|error", "the least that is logged (info)",
     [](Command& c, Value v) {
       using enum LogLevel;
       c.log_level = choice_of<LogLevel>(
           v, {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}});
     }},
    {"help", 'h', "", "show this help",
     [](Command& c, Value) { c.action = Command::Action::help; }},
    {"version", 0, "", "show the version and the CPU level in use",
     [](Command& c, Value) { c.action = Command::Action::version; }},
};

constexpr OptionGroup kGroups[] = {
    {"Text", kText},
    {"Input", kInput},
    {"Tables", kTables},
    {"Output", kOutput},
    {"Running", kRunning},
    {"Processes", kProcesses},
    {"Clusters", kClusters, kForSubmitter},
    {"Reporting", kReporting, kForSubmitter},
};

constexpr std::string_view kServeOptions[] = {"listen", "key-file",  "threads", "memory", "log",
                                              "quiet",  "log-level", "help",    "version"};

constexpr std::string_view kMergeOptions[] = {
    "output", "level", "split",     "split-lines", "split-by", "force",    "sync",
    "resume", "to",    "rejects",   "threads",     "memory",   "progress", "quiet",
    "stats",  "log",   "log-level", "help",        "version"};

constexpr Subcommand kSubcommands[] = {
    {"merge", Command::Action::merge, "DIR", "[-o FILE]",
     "join the shards in DIR into the job's result", kMergeOptions,
     "that belongs to the command that makes the shards"},
    {"serve", Command::Action::serve, "", "--listen [HOST:]PORT --key-file FILE",
     "run the steps of jobs that --connect", kServeOptions,
     "that belongs to the job that connects"},
};

}  // namespace

std::span<const Subcommand> subcommands() {
  return kSubcommands;
}

std::span<const OptionGroup> option_groups() {
  return kGroups;
}

}  // namespace linemill::cli
