#pragma once

#include <dredge/delta/detail/features.hpp>
#include <dredge/delta/detail/json_actions.hpp>
#include <dredge/delta/detail/log_files.hpp>
#include <dredge/delta/detail/table_paths.hpp>

#include <string>
#include <vector>

namespace dredge::delta::detail {

/// A `Guard` that follows the commits after a version, and reports the files that they name.
template <FileSystem Fs>
class CommitWatch {
public:
    CommitWatch(Fs fs, std::string_view table, std::int64_t version)
        : fs_(std::move(fs)), table_(table), version_(version) {}

    std::vector<std::string> operator()() {
        const std::string folder = join_path(table_, delta_mark);
        std::vector<std::string> wanted;
        bool found_version = false;
        for (const FileInfo& file : list_folder(fs_, folder, version_prefix(version_))) {
            const LogName name = parse_log_name(file.name);
            if (name.kind != LogKind::commit && name.kind != LogKind::checkpoint) {
                continue;
            }
            found_version = true;
            if (name.version > version_ + 1) {
                stop("the commits made since the plan are no longer all in the log");
            }
            if (name.kind == LogKind::commit && name.version > version_) {
                const std::string path = join_path(folder, file.name);
                follow(read_json_actions(read_file(fs_, path), path), wanted);
                version_ = name.version;
            }
        }
        if (!found_version) {
            stop("the table has been dropped or replaced since the plan");
        }
        return wanted;
    }

private:
    [[noreturn]] void stop(const std::string& cause) const {
        throw Error(ErrorKind::conflict, table_, cause + "; run again");
    }

    void follow(const ActionBatch& commit, std::vector<std::string>& wanted) const {
        if (commit.table.protocol) {
            require_maintainable(table_, commit.table.protocol->value);
        }
        TablePaths paths(table_);
        for (const FileAction& file : commit.files) {
            for (const auto& named : {std::optional(paths.of_data(file.path)), paths.of_vector(file)}) {
                if (named && named->place == Place::inside) {
                    wanted.emplace_back(named->path);
                } else if (named && file.role == FileRole::add) {
                    stop("a new commit names " + in_quotes(named->path) +
                         ", which may be a file of this table spelt another way");
                }
            }
        }
    }

    Fs fs_;
    std::string table_;
    std::int64_t version_;
};

}  // namespace dredge::delta::detail
