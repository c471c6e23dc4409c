#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/data/vectors.hpp>
#include <dredge/delta/detail/log/file_index.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/trace/entries.hpp>
#include <dredge/delta/detail/vacuum/data_folders.hpp>
#include <dredge/delta/log_paths.hpp>
#include <dredge/delta/schema.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/delta/trace.hpp>
#include <dredge/trace/detail/tracer.hpp>

#include <memory>
#include <mutex>
#include <ranges>
#include <set>
#include <unordered_map>

namespace dredge::delta {

namespace detail {

class TracedTable final : public trace::detail::Subject {
public:
    TracedTable(const AnyFs& fs, const std::string& path, const trace::Options& options)
        : table_(fs, path, {options.threads}),
          latest_(load_snapshot(table_, {.details = true})),
          schema_(schema_of(path, latest_.metadata)),
          layout_(path, latest_.protocol, latest_.metadata) {
        const History history = HistoryReader(table_.state().log(), Time::max()).read();
        TablePaths paths(path);
        std::vector<std::vector<sql::Field>> schemas{schema_.fields};
        std::set<std::string> partition_columns(latest_.metadata.partition_columns.begin(),
                                                latest_.metadata.partition_columns.end());
        for (const ActionBatch& batch : history.batches | std::views::reverse) {
            if (const auto& metadata = batch.table.metadata) {
                schemas.push_back(schema_of(path, metadata->value).fields);
                partition_columns.insert(metadata->value.partition_columns.begin(),
                                         metadata->value.partition_columns.end());
            }
            for (const FileAction& file : batch.files) {
                files_[std::string(paths.of_data(file.path).path)].is_change_data = file.role == FileRole::change_data;
            }
        }
        for (std::size_t i = 0; i < latest_.files.size(); ++i) {
            files_[std::string(paths.of_data(latest_.files[i].path).path)].live = i;
        }
        trace::detail::Query query(options.filter, schemas);
        for (trace::detail::TracedColumn& column : query.columns()) {
            column.is_partition = column.path.size() == 1 && partition_columns.contains(column.path.front());
        }
        probe_.emplace(std::move(query));
    }

    [[nodiscard]] const trace::detail::Probe& probe() const override { return probe_.value(); }

    [[nodiscard]] std::vector<std::string> named_files() const override {
        std::vector<std::string> paths;
        for (const auto& [path, file] : files_) {
            // An old file inside the folder is in the listing if it is anywhere.
            if (file.live || !stays_inside(path)) {
                paths.push_back(path);
            }
        }
        return paths;
    }

    [[nodiscard]] std::optional<trace::detail::Role> role_of(const std::string& path) const override {
        using trace::Hold;
        using trace::Kind;
        const std::string_view name = base_name(path);
        if (is_under(path, delta_mark)) {
            return role_in_log(path);
        }
        const auto known = files_.find(path);
        if (known == files_.end() && (is_hidden_name(name) || !looks_like_table_data(name))) {
            return std::nullopt;
        }
        trace::detail::Role role{{{Hold::orphan}, "nothing; no version of the log has it"},
                                 Kind::orphan,
                                 {.matches_ids = schema_.matches_ids}};
        role.is_harmless = name.starts_with("deletion_vector_") && name.ends_with(".bin");
        if (known != files_.end() || is_under(path, change_data_folder)) {
            const bool is_live = known != files_.end() && known->second.live;
            const bool is_change_data = known == files_.end() || known->second.is_change_data;
            role.kind = is_live ? Kind::live : (is_change_data ? Kind::change_data : Kind::old_version);
            role.holds = {is_live ? Hold::live_rows : Hold::history};
            role.held_by = is_live ? "the latest version"
                                   : (is_change_data ? "the change data feed, until a vacuum"
                                                     : "earlier versions, until a vacuum");
        } else if (!layout_.includes(parent_path(path))) {
            role.holds = {Hold::nothing};
        }
        const std::scoped_lock lock(mutex_);
        const auto values = partitions_.find(path);
        role.shape.known = values == partitions_.end() ? probe().nothing_shown() : values->second;
        // An orphan has a table's rows if it has a table's name, and it may be of any partition.
        role.shape.has_whole_rows = known != files_.end() || name.starts_with("part-");
        role.shape.is_foreign = known == files_.end();
        return role;
    }

    [[nodiscard]] std::optional<std::vector<trace::detail::Mention>> read_entries(
        const trace::detail::Listed& file) const override {
        if (!is_under(file.origin, delta_mark) || without_companion(file.origin) != file.origin) {
            return std::nullopt;
        }
        EntrySearch search(probe(), table_.path(), [&](const std::string& path, trace::detail::ShownValues values) {
            if (std::ranges::any_of(values,
                                    [](const trace::detail::Shown& shown) { return shown.partition.has_value(); })) {
                const std::scoped_lock lock(mutex_);
                partitions_.try_emplace(path, std::move(values));
            }
        });
        for_each_log_record(table_.state().log().fs(), file, [&](const nlohmann::json& record) { search.add(record); });
        return std::move(search).finish();
    }

    [[nodiscard]] std::uint64_t count_live(const trace::detail::Listed& file, const trace::detail::Hits& hits,
                                           const trace::detail::FileSearch& /*usual*/) const override {
        const std::size_t position = files_.at(file.path).live.value();
        const RowSet deleted = read_vector(table_.state().log().fs(), table_.path(), latest_.files[position],
                                           latest_.details[position]->vector_bytes);
        return hits.count_without(deleted);
    }

private:
    struct KnownFile {
        std::optional<std::size_t> live{};  ///< Its position in the latest snapshot.
        bool is_change_data = false;
    };

    [[nodiscard]] trace::detail::Role role_in_log(const std::string& path) const {
        using trace::Hold;
        const LogName name = parse_log_name(base_name(path));
        trace::detail::Role role{
            {{Hold::log}, "the log, until a cleanup"}, trace::Kind::metadata, {.is_metadata = true}};
        if (name.kind == LogKind::checkpoint || is_under(path, in_log(sidecar_folder))) {
            role.kind = trace::Kind::checkpoint;
        } else if (name.kind == LogKind::checksum) {
            role.kind = trace::Kind::checksum;
        } else if (name.kind == LogKind::other && base_name(path) != hint_name) {
            static_cast<trace::Holding&>(role) = {{Hold::nothing}, "nothing; it lies in the log, and is no part of it"};
        }
        if (name.kind != LogKind::other && name.version == latest_.version) {
            role.holds.insert(Hold::latest_commit);
            role.held_by = "the log of the latest version";
        }
        return role;
    }

    Table table_;
    Snapshot latest_;
    TableSchema schema_;
    WriteLayout layout_;
    std::unordered_map<std::string, KnownFile> files_;
    std::optional<trace::detail::Probe> probe_;
    mutable std::mutex mutex_;
    mutable std::unordered_map<std::string, trace::detail::ShownValues> partitions_;  ///< As the log gives them.
};

}  // namespace detail

DREDGE_INLINE trace::Report trace_rows(const AnyFs& fs, const std::string& table, const trace::Options& options) {
    return trace::detail::Tracer(fs, table, options,
                                 [&] { return std::make_unique<detail::TracedTable>(fs, table, options); })
        .run();
}

}  // namespace dredge::delta
