#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/lake/detail/cluster/messages.hpp>
#include <dredge/lake/jobs/job.hpp>
#include <dredge/rewrite/json.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// A worker with other settings, or with a disk of its own, could have written them somewhere else.
inline void require_in_sight(const AnyFs& fs, const std::string& table, const rewrite::GroupResult& result) {
    for (const rewrite::Output& output : result.outputs) {
        const std::string path = stays_inside(output.path) ? join_path(table, output.path) : output.path;
        if (const auto found = fs.stat(path); !found || found->bytes != output.bytes) {
            throw Error(ErrorKind::io, path, "a worker wrote this file, and it is not here; do they share the store?");
        }
    }
}

inline rewrite::Elsewhere writing_by(const Workers& workers, const OpenTable& table, const rewrite::WriteOptions& how) {
    const auto write = [&workers, entry = table.entry(), fs = table.fs(), how](std::span<const std::string> plans) {
        std::vector<std::string> tasks;
        for (const std::string& plan : plans) {
            tasks.push_back(task_on(entry, {{"write", plan},
                                            {"verify", how.verify},
                                            {"memory_bytes", how.memory_bytes},
                                            {"spill_folder", how.spill_folder}}));
        }
        const std::vector<std::string> replies = send(workers, tasks);
        std::vector<rewrite::Written> all(replies.size());
        parallel_waits(all.size(), how.threads, [&](std::size_t i) {
            contain(all[i].error, entry.path, [&] {
                all[i].result = read_reply(replies[i], rewrite::result_from_json);
                require_in_sight(fs, entry.path, all[i].result);
            });
        });
        return all;
    };
    return {.slots = workers.slots, .write = write};
}

}  // namespace dredge::lake::detail
