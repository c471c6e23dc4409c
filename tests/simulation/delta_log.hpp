#pragma once

#include "delta/test_table.hpp"
#include "simulation/data_files.hpp"

#include <functional>

namespace dredge::simulation {

/// Writes a Delta table's log, and remembers the files of each version.
class DeltaLog {
public:
    using Table = test::DeltaTable;
    using SizeOf = std::function<std::int64_t(const std::string&)>;

    struct Version {
        FileSet files{};
        Time committed{};
        Time superseded = Time::max();  ///< The earliest time of any later commit.
    };

    DeltaLog(World& world, const std::string& root, const Table::Json& properties, SizeOf size_of)
        : world_(&world),
          table_(world.clock, world.memory, root, properties, {"v2Checkpoint"}),
          size_of_(std::move(size_of)),
          writes_checksums_(world.chance(50)),
          versions_{{.committed = world.clock.now()}} {}

    [[nodiscard]] const Table& table() const { return table_; }
    [[nodiscard]] const std::string& root() const { return table_.root; }
    [[nodiscard]] const std::vector<Version>& versions() const { return versions_; }
    [[nodiscard]] const FileSet& files() const { return versions_.back().files; }
    [[nodiscard]] bool writes_checksums() const { return writes_checksums_; }

    [[nodiscard]] Table::Json add(const std::string& path) const {
        return Table::add(as_logged(path), {{"size", size_of_(path)}});
    }

    void commit(FileSet next) {
        std::vector<Table::Json> actions{{{"commitInfo", Table::Json::object()}}};
        std::int64_t bytes = 0;
        for (const std::string& path : files()) {
            if (!next.contains(path)) {
                actions.push_back(table_.remove(as_logged(path)));
            }
        }
        for (const std::string& path : next) {
            bytes += size_of_(path);
            if (!files().contains(path)) {
                actions.push_back(add(path));
            }
        }
        for (Version& version : versions_) {
            version.superseded = std::min(version.superseded, world_->clock.now());
        }
        world_->note("delta commit", root() + " " + std::to_string(versions_.size()) + " " + Table::Json(next).dump());
        const Table::Json checksum{{"numFiles", next.size()}, {"tableSizeBytes", bytes}};
        versions_.push_back({std::move(next), world_->clock.now()});
        table_.commit(actions);
        if (writes_checksums_) {
            table_.put(Table::log_path(table_.version, "crc"), checksum.dump());
        }
    }

    /// The files of the versions that were current at some time within `retention`.
    [[nodiscard]] FileSet files_within(Duration retention) const {
        FileSet needed;
        for (const Version& version : versions_) {
            if (world_->is_young(version.superseded, retention)) {
                needed.insert(version.files.begin(), version.files.end());
            }
        }
        return needed;
    }

    /// Each version within `retention` must replay, to the right files.
    void require_replay_within(Duration retention) const {
        for (std::int64_t number = table_.version; number >= 0; --number) {
            if (!world_->is_young(versions_[number].superseded, retention)) {
                return;
            }
            FileSet found;
            const auto snapshot = delta::load_snapshot(table_.fs, root(), {.version = number, .threads = 1});
            for (const delta::DataFile& file : snapshot.files) {
                found.insert(file.path.starts_with('/') ? std::string(file.path) : table_.at(file.path));
            }
            require(found == versions_[number].files, "version " + std::to_string(number) + " lists the wrong files");
        }
    }

    /// A slow writer would take the number of a commit that is gone.
    void require_commits_within(Duration age) const {
        for (std::int64_t number = 0; number <= table_.version; ++number) {
            require(!world_->is_young(versions_[number].committed, age) || table_.has(Table::log_path(number)),
                    "a slow writer could take the freed number " + std::to_string(number));
        }
    }

private:
    [[nodiscard]] std::string as_logged(const std::string& path) const {
        return dredge::detail::is_under(path, root()) ? path.substr(root().size() + 1) : path;
    }

    World* world_;
    Table table_;
    SizeOf size_of_;
    bool writes_checksums_;
    std::vector<Version> versions_;
};

}  // namespace dredge::simulation
