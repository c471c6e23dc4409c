#pragma once

#include <dredge/codec/parquet.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/hudi/detail/file_names.hpp>
#include <dredge/hudi/detail/read_config.hpp>
#include <dredge/hudi/detail/table_state.hpp>
#include <dredge/hudi/detail/trace/fields.hpp>
#include <dredge/hudi/detail/trace/log_search.hpp>
#include <dredge/hudi/read.hpp>
#include <dredge/hudi/table.hpp>
#include <dredge/hudi/trace.hpp>
#include <dredge/trace/detail/tracer.hpp>

#include <memory>
#include <mutex>
#include <ranges>
#include <unordered_map>

namespace dredge::hudi {

namespace detail {

class TracedTable final : public trace::detail::Subject {
public:
    TracedTable(const AnyFs& fs, const std::string& path, const trace::Options& options)
        : fs_(fs), table_(open_table(fs, path, {.threads = options.threads})), probe_(probe_of(options.filter)) {
        for (const FileGroup& group : table_.file_groups) {
            shown_rows_.try_emplace(&group);
            for (const FileSlice* slice : slices_of(group)) {
                for (const DataFile& file : files_of(*slice)) {
                    files_.emplace(file.path, std::pair(&group, slice));
                }
            }
        }
    }

    [[nodiscard]] const trace::detail::Probe& probe() const override { return probe_; }

    [[nodiscard]] std::vector<std::string> named_files() const override {
        const auto paths = std::views::keys(files_);
        return {paths.begin(), paths.end()};
    }

    [[nodiscard]] std::optional<trace::detail::Role> role_of(const std::string& path) const override {
        using trace::Hold;
        using trace::Kind;
        if (dredge::detail::is_under(path, metadata_table)) {
            // It is reported whole.
            return trace::detail::Role{{{Hold::metadata_table}}, Kind::metadata, {}, true};
        }
        if (dredge::detail::is_under(path, dredge::detail::hudi_mark)) {
            return trace::detail::Role{{{Hold::timeline}, "the timeline, which Hudi archives and never erases"},
                                       Kind::metadata,
                                       {.is_metadata = true}};
        }
        if (dredge::detail::base_name(path).starts_with(".hoodie_partition_metadata")) {
            return trace::detail::Role{
                {{Hold::nothing}, "nothing, once its partition is empty"}, Kind::metadata, {.is_metadata = true}};
        }
        const std::optional<NamedFile> named = parse_file_name(path, 0);
        if (!named) {
            return std::nullopt;
        }
        // A log may have only the changed columns.
        trace::detail::Role role{
            {{Hold::nothing}, "nothing; no completed commit has it"}, Kind::orphan, {.has_whole_rows = !named->is_log}};
        if (const auto known = files_.find(path); known != files_.end()) {
            const auto [group, slice] = known->second;
            const bool is_current = slice == &group->current;
            role.kind = named->is_log ? Kind::log_block : (is_current ? Kind::live : Kind::old_version);
            role.kind = named->is_change_log ? Kind::change_data : role.kind;
            role.holds = {is_current ? Hold::live_rows : Hold::history};
            role.held_by = is_current ? "the current slice of its file group" : "an earlier slice, until a clean";
            add_savepoints(*group, *slice, role);
        }
        return role;
    }

    [[nodiscard]] std::optional<trace::detail::Hits> search(const trace::detail::Listed& file,
                                                            const trace::detail::FileShape& shape,
                                                            const trace::detail::FileSearch& usual) const override {
        const std::string_view name = dredge::detail::base_name(file.origin);
        const std::optional<NamedFile> named = parse_file_name(file.origin, 0);
        const bool is_archive = name.starts_with(".commits_.archive") && !name.ends_with(".crc");
        if (!is_archive && !(named && named->is_log)) {
            return std::nullopt;
        }
        return LogSearch(usual, shape, table_.config.key_fields).run(fs_, file);
    }

    /// Hudi merges by key, so this is how many the file group still shows.
    [[nodiscard]] std::uint64_t count_live(const trace::detail::Listed& file, const trace::detail::Hits& hits,
                                           const trace::detail::FileSearch& usual) const override {
        const FileGroup& group = *files_.at(file.path).first;
        if (group.current.logs.empty() && group.current.base && group.current.base->path == file.path) {
            return hits.count;
        }
        ShownRows& shown = shown_rows_.at(&group);
        const std::scoped_lock lock(shown.mutex);
        if (!shown.count) {
            shown.count = count_shown(group, file.whole, usual);
        }
        return std::min(hits.count, *shown.count);
    }

    void complete(trace::Report& report) const override {
        bool has_metadata_table = false;
        dredge::list_tree(fs_, join_path(table_.path, metadata_table), [&](FileInfo&& entry) {
            has_metadata_table = has_metadata_table || entry.kind != FileKind::folder;
        });
        if (has_metadata_table) {
            report.unexamined.push_back(
                {{{trace::Hold::metadata_table}, "Hudi's metadata table"},
                 std::string(metadata_table),
                 "Dredge cannot read its HFiles, which may hold keys, partitions and column statistics"});
        }
    }

private:
    static constexpr std::string_view metadata_table = ".hoodie/metadata";

    /// A group is merged once, however many of its files match.
    struct ShownRows {
        std::mutex mutex;
        std::optional<std::uint64_t> count;
    };

    [[nodiscard]] std::uint64_t count_shown(const FileGroup& group, const std::string& path,
                                            const trace::detail::FileSearch& usual) const {
        Table part = table_;
        part.file_groups = {group};
        ReadOptions options{.threads = 1};
        for (const trace::detail::TracedColumn& column : probe_.query().columns()) {
            if (std::ranges::count(options.columns, column.path.front()) == 0) {
                options.columns.push_back(column.path.front());
            }
        }
        const MemoryFs memory;
        write_parquet(memory, "snapshot", read(fs_, part, options), 1);
        const trace::detail::FileShape shape{.known = probe_.nothing_shown(), .has_whole_rows = true};
        return usual.in_parquet(read_file(memory, "snapshot"), path, shape).count;
    }

    [[nodiscard]] trace::detail::Probe probe_of(const sql::Filter& filter) const {
        const std::vector<std::vector<sql::Field>> schemas{
            fields_of(*read(fs_, table_, {.read_optimized = true, .threads = 1}).schema())};
        trace::detail::Query query(filter, schemas);
        // Change capture may have only the key.
        for (trace::detail::TracedColumn& column : query.columns()) {
            if (table_.config.key_fields == column.path) {
                column.stored.push_back({{"record_key"}});
            }
        }
        std::vector<std::string> folder_columns = names_in(table_.config.property({"hoodie.table.partition.fields"}));
        for (std::string& name : folder_columns) {
            name.resize(std::min(name.size(), name.find(':')));
        }
        return trace::detail::Probe(std::move(query), std::move(folder_columns));
    }

    void add_savepoints(const FileGroup& group, const FileSlice& slice, trace::Holding& holding) const {
        const std::vector<const FileSlice*> slices = slices_of(group);
        const auto next = std::next(std::ranges::find(slices, &slice));
        for (const std::string& savepoint : table_.history->savepoints) {
            if (start_of(slice) <= savepoint && (next == slices.end() || savepoint < start_of(**next))) {
                holding.refs.insert({"savepoint", savepoint});
                holding.held_by += ", and the savepoint " + savepoint;
            }
        }
    }

    AnyFs fs_;
    Table table_;
    trace::detail::Probe probe_;
    std::unordered_map<std::string, std::pair<const FileGroup*, const FileSlice*>> files_;
    mutable std::unordered_map<const FileGroup*, ShownRows> shown_rows_;
};

}  // namespace detail

DREDGE_INLINE trace::Report trace_rows(const AnyFs& fs, const std::string& table, const trace::Options& options) {
    const auto open = [&] { return std::make_unique<detail::TracedTable>(fs, table, options); };
    trace::Report report = trace::detail::Tracer(fs, table, options, open).run();
    report.format = RootKind::hudi;
    return report;
}

}  // namespace dredge::hudi
