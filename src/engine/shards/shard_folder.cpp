#include "engine/shards/shard_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/characters.hpp"
#include "base/numbers.hpp"
#include "os/paths.hpp"

namespace linemill {
namespace {

std::string file_name(Shard shard) {
  return fmt::format("shard-{}-of-{}", shard.number, shard.count);
}

std::optional<Shard> shard_named(std::string_view name) {
  const std::size_t first = name.find('-') + 1;
  const auto number = parse_count(name.substr(first, name.find('-', first) - first));
  const auto count = parse_count(name.substr(name.rfind('-') + 1));
  if (!number || !count || *number == 0 || *number > *count || *count > kMostShards)
    return std::nullopt;
  const Shard shard{static_cast<unsigned>(*number), static_cast<unsigned>(*count)};
  return name == file_name(shard) ? std::optional(shard) : std::nullopt;
}

void require_all(const std::string& folder, const std::vector<Shard>& shards) {
  if (shards.empty()) fail("{}: has no shards; --shard K/N -o DIR makes them", folder);
  const unsigned count = shards.front().count;
  if (shards.back().count != count) {
    fail("{}: has shards of {} and shards of {}; remove those of the other job", folder, count,
         shards.back().count);
  }
  std::vector<unsigned> missing;
  auto present = shards.begin();
  for (unsigned number = 1; number <= count; ++number) {
    if (present != shards.end() && present->number == number) {
      ++present;
    } else {
      missing.push_back(number);
    }
  }
  if (missing.empty()) return;
  const bool one = missing.size() == 1;
  fail("{}: shard{} {} of {} {} missing", folder, one ? "" : "s", abridged(as_ranges(missing), 400),
       count, one ? "is" : "are");
}

void require_same_job(const ShardedJob& first, const ShardedJob& job, const std::string& path) {
  if (job.digest != first.digest) {
    fail("{}: its steps or options differ from those of shard 1; run the wrong one again", path);
  }
  if (job.inputs.size() != first.inputs.size()) {
    fail("{}: it had other inputs than shard 1; run the wrong one again", path);
  }
  if (const auto index = first_difference(job.inputs, first.inputs)) {
    fail("{}: its input {} is not what shard 1 read, or changed in between; run them again", path,
         job.paths[*index]);
  }
}

void add(ShardSet& set, const std::string& path) {
  const os::File file = os::File::open(path, O_RDONLY);
  Manifest manifest = Manifest::of(file);
  ShardSet::Member member{path, manifest.share, 0};
  const std::string rejects = manifest.job.sequel.rejects;
  if (set.members.empty()) {
    set.job = std::move(manifest.job);
  } else {
    require_same_job(set.job, manifest.job, path);
    const ShardSet::Member& before = set.members.back();
    const bool same_input = before.share.from.input == member.share.from.input;
    member.lines_above = (same_input ? before.lines_above : 0) + before.share.lines;
    if (member.share.from.offset == 0) member.lines_above = 0;
  }
  // Another user's shard must not choose a file for the merge to replace.
  if (!set.names_rejects && !rejects.empty() && file.status().st_uid == geteuid()) {
    set.job.sequel.rejects = rejects;
    set.names_rejects = true;
  }
  set.members.push_back(std::move(member));
  set.layout = std::move(manifest.layout);
  set.eol = static_cast<char>(manifest.eol);
}

}  // namespace

std::string shard_path(const std::string& folder, Shard shard) {
  return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", file_name(shard));
}

std::vector<Shard> shards_in(const std::string& folder) {
  std::vector<Shard> shards;
  os::list_folder(folder, [&](std::string_view name) {
    if (const auto shard = shard_named(name)) shards.push_back(*shard);
  });
  std::ranges::sort(shards, {}, [](Shard each) { return std::pair(each.count, each.number); });
  return shards;
}

std::string as_ranges(std::span<const unsigned> numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

ShardSet ShardSet::of_folder(const std::string& folder) {
  const std::vector<Shard> shards = shards_in(folder);
  require_all(folder, shards);
  ShardSet set;
  Place covered;
  for (const Shard shard : shards) {
    add(set, shard_path(folder, shard));
    const auto& [path, share, lines_above] = set.members.back();
    if (share.number != shard.number || share.count != shard.count) {
      fail("{}: holds shard {} of {}; run shard {} again", path, share.number, share.count,
           shard.number);
    }
    if (share.from != std::exchange(covered, share.to)) {
      fail("{}: does not begin where the shard before it ends; run both again", path);
    }
  }
  if (covered != Place{set.job.inputs.size(), 0}) {
    fail("{}: does not reach the end of the input; run it again", set.members.back().path);
  }
  return set;
}

ShardSet ShardSet::of_file(const std::string& path) {
  ShardSet set;
  add(set, path);
  return set;
}

}  // namespace linemill
