#pragma once

#include <linemill/control.hpp>
#include <linemill/job.hpp>
#include <vector>

namespace linemill {

// For a job with --shard.
Stats run_shard(const Job& job, const Control& control);

// Throws what each of the job's shards would, if the job is wrong.
void require_shardable(const Job& job, const Control& control);

// For whoever hands a job's shards out: the numbers of those that its folder still lacks, or has
// only damaged or from another job or input. Throws as require_shardable() does.
// The shard's own number is not looked at.
std::vector<unsigned> missing_shards(const Job& job, const Control& control);

}  // namespace linemill
