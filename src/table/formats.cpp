#include "table/formats.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"

namespace linemill {
namespace {

struct Named {
  std::string_view name;
  Format format;
};

constexpr Named kNames[] = {{"plain", Format::plain},
                            {"tsv", Format::tsv},
                            {"csv", Format::csv},
                            {"jsonl", Format::jsonl},
                            {"records", Format::records}};

constexpr Named kExtensions[] = {{".tsv", Format::tsv},      {".tab", Format::tsv},
                                 {".csv", Format::csv},      {".jsonl", Format::jsonl},
                                 {".ndjson", Format::jsonl}, {".lmr", Format::records}};

Format format_of_input(std::string_view path) {
  const Format format = format_of_path(path).value_or(Format::plain);
  return format == Format::records ? Format::plain : format;
}

void check_options(const Job& job, Format format) {
  const std::string& separator = job.separator;
  if (separator.find_first_of("\r\n") != std::string::npos)
    fail_usage("-d cannot hold a line ending");
  if (format == Format::csv && (separator.size() > 1 || separator == "\"")) {
    fail_usage("-d for CSV is one ASCII character other than a quote; --plain takes any string");
  }
  if ((format == Format::jsonl && !separator.empty()) ||
      (format == Format::tsv && !separator.empty() && separator != "\t")) {
    fail_usage("-d does not apply to {}; add --csv or --plain", name_of(format));
  }
  if (job.comment.find_first_of(format == Format::csv ? "\r\n\"" : "\r\n") != std::string::npos) {
    fail_usage("--comment cannot hold a line ending, or in CSV a quote");
  }
}

}  // namespace

std::string_view name_of(Format format) {
  return std::find_if(std::begin(kNames), std::end(kNames),
                      [&](Named each) { return each.format == format; })
      ->name;
}

std::optional<Format> format_named(std::string_view name) {
  for (const Named& each : kNames) {
    if (each.name == name) return each.format;
  }
  return std::nullopt;
}

std::optional<Format> format_of_path(std::string_view path) {
  std::string name(path);
  for (char& byte : name) byte = static_cast<char>(std::tolower(byte & 0xff));
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.erase(name.rfind('.'));
  for (const Named& each : kExtensions) {
    if (name.ends_with(each.name)) return each.format;
  }
  return std::nullopt;
}

Format input_format(const Job& job) {
  const Format format =
      job.format.value_or(job.inputs.empty() ? Format::plain : format_of_input(job.inputs[0]));
  for (const std::string& path : job.inputs) {
    if (job.format || format_of_input(path) == format) continue;
    fail_usage("{} is {} and {} is {}; name one format, such as --plain or --csv", job.inputs[0],
               name_of(format), path, name_of(format_of_input(path)));
  }
  check_options(job, format);
  return format;
}

}  // namespace linemill
