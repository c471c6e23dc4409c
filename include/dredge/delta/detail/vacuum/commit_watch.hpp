#pragma once

#include <dredge/delta/detail/actions/json_actions.hpp>
#include <dredge/delta/detail/log/log_files.hpp>
#include <dredge/delta/detail/log/pending_commits.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/delta/features.hpp>
#include <dredge/fs/any.hpp>

#include <string>
#include <vector>

namespace dredge::delta::detail {

/// A `Guard` that follows the commits after a version, pending ones too, and reports the files that
/// they add. After an error, the next call reads the same commits again.
class CommitWatch {
public:
    CommitWatch(AnyFs fs, std::string_view table, std::int64_t version)
        : fs_(std::move(fs)), table_(table), version_(version) {}

    std::vector<std::string> operator()() {
        std::vector<std::string> wanted;
        // First, so that a commit which moves into the log meanwhile is seen in one place or the other.
        for (const ActionBatch& pending : read_pending_commits(fs_, table_, version_)) {
            add_files_of(pending, wanted);
        }
        return follow_log(std::move(wanted));
    }

    /// The same without the pending commits.
    std::vector<std::string> follow_log(std::vector<std::string> wanted = {}) {
        const std::string folder = join_path(table_, delta_mark);
        std::int64_t reached = version_;
        bool found_version = false;
        for (const FileInfo& file : list_folder(fs_, folder, version_prefix(version_))) {
            const LogName name = parse_log_name(file.name);
            if (name.kind != LogKind::commit && name.kind != LogKind::checkpoint) {
                continue;
            }
            found_version = true;
            if (name.version > reached + 1) {
                stop("the commits made since the plan are no longer all in the log");
            }
            if (name.kind == LogKind::commit && name.version > reached) {
                follow(read_json_actions(fs_, join_path(folder, file.name), file.bytes), wanted);
                reached = name.version;
            }
        }
        if (!found_version) {
            stop("the table has been dropped or replaced since the plan");
        }
        version_ = reached;
        return wanted;
    }

private:
    [[noreturn]] void stop(const std::string& cause) const {
        throw Error(ErrorKind::conflict, table_, cause + "; run again");
    }

    void follow(const ActionBatch& commit, std::vector<std::string>& wanted) const {
        if (commit.table.protocol) {
            require_capability(table_, commit.table.protocol->value, Capability::delete_files);
        }
        if (const std::string outside = add_files_of(commit, wanted); !outside.empty()) {
            stop("a new commit names " + in_quotes(outside) + ", which may be a file of this table spelt another way");
        }
    }

    /// Returns one added file that lies outside the table, if there is any.
    std::string add_files_of(const ActionBatch& commit, std::vector<std::string>& wanted) const {
        TablePaths paths(table_);
        std::string outside;
        for (const FileAction& file : commit.files) {
            if (file.role == FileRole::remove) {
                continue;
            }
            for (const auto& named : {std::optional(paths.of_data(file.path)), paths.of_vector(file)}) {
                if (named && named->place == Place::inside) {
                    wanted.emplace_back(named->path);
                } else if (named && file.role == FileRole::add) {
                    outside = named->path;
                }
            }
        }
        return outside;
    }

    AnyFs fs_;
    std::string table_;
    std::int64_t version_;
};

}  // namespace dredge::delta::detail
