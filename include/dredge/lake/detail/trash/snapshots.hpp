#pragma once

#include <dredge/iceberg/expire/reinstate.hpp>
#include <dredge/iceberg/path_catalog.hpp>
#include <dredge/lake/detail/shell_word.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/lake/undo/types.hpp>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

// The part of an undo that puts an expiry's snapshots back, once their files are.
namespace dredge::lake::detail {

/// `name` is the table's in its catalog, or empty.
inline std::vector<std::string> steps_to_read(const std::string& file, const std::string& name,
                                              std::span<const std::int64_t> snapshot_ids) {
    const std::string table = name.empty() ? "NAMESPACE.TABLE" : name;
    const std::string copy =
        table.ends_with('`') ? table.substr(0, table.size() - 1) + "_recovered`" : table + "_recovered";
    const std::string id = snapshot_ids.empty() ? "ID" : std::to_string(snapshot_ids.back());
    const auto in_sql = [](std::string_view text) {
        return "'" + replaced(replaced(text, "\\", "\\\\"), "'", "\\'") + "'";
    };
    const std::string in_shell = shell_word(file);
    return {"Keep cleaners from taking the files again: ALTER TABLE " + table +
                " SET TBLPROPERTIES ('gc.enabled' = 'false')",
            "List the snapshots: dredge iceberg inspect " + in_shell,
            "Export one: dredge iceberg read " + in_shell + " --snapshot " + id + " -o rows.parquet",
            "Or register them as a second table in Spark: CALL system.register_table(table => " + in_sql(copy) +
                ", metadata_file => " + in_sql(file) + ")",
            "Read it, and never write to it: SELECT * FROM " + copy + " VERSION AS OF " + id,
            "When the rows are safe, DROP TABLE " + copy + " without PURGE, and set gc.enabled back"};
}

class SnapshotUndo {
public:
    SnapshotUndo(const AnyFs& fs, const RunContents& contents, const UndoOptions& options, UndoReceipt& receipt)
        : fs_(&fs), contents_(&contents), options_(&options), receipt_(&receipt) {}

    /// Throws if the snapshots can be neither put back nor read.
    void run() && {
        const iceberg::TableHandle table = open();
        const bool can_commit = table.catalog().writes_metadata() && !table.state().is_guess();
        if (!receipt_->metadata_file.empty() && !fs_->stat(receipt_->metadata_file)) {
            const std::string file = std::exchange(receipt_->metadata_file, "");
            if (contents_->earlier_metadata.empty()) {
                throw Error(ErrorKind::not_found, "",
                            "the expired snapshots cannot be read: " + file + " has since been deleted");
            }
        }
        if (can_commit || !contents_->earlier_metadata.empty()) {
            put_back(table);
            return;
        }
        receipt_->notices.emplace_back(
            "The snapshots are not back in the table itself. Its catalog builds the metadata, and could lower "
            "last-sequence-number or next-row-id for an old snapshot.");
        receipt_->steps = steps_to_read(receipt_->metadata_file, table.state().is_guess() ? "" : table.name(),
                                        contents_->snapshot_ids);
    }

private:
    [[nodiscard]] iceberg::TableHandle open() const {
        if (options_->open_iceberg) {
            return options_->open_iceberg(contents_->table);
        }
        return iceberg::load_table(*fs_, iceberg::PathCatalog(*fs_), contents_->table);
    }

    /// An early journal has only the name of the metadata file, and so stands for each of its snapshots that still
    /// reads.
    void put_back(const iceberg::TableHandle& table) {
        const bool is_early = contents_->earlier_metadata.empty();
        iceberg::Reinstate wanted{
            is_early ? iceberg::read_metadata_text(*fs_, receipt_->metadata_file) : contents_->earlier_metadata,
            contents_->snapshot_ids, contents_->refs};
        const iceberg::Metadata earlier = iceberg::parse_metadata(wanted.earlier_metadata, contents_->metadata_file);
        for (const iceberg::Snapshot& snapshot : earlier.snapshots) {
            if (is_early && table.state().metadata().snapshot(snapshot.id) == nullptr) {
                wanted.snapshot_ids.push_back(snapshot.id);
            }
        }
        for (const auto& [name, ref] : earlier.refs) {
            if (name != "main" && std::ranges::count(wanted.snapshot_ids, ref.snapshot_id) != 0 &&
                std::ranges::count(wanted.refs, name) == 0) {
                wanted.refs.push_back(name);
            }
        }
        iceberg::Reinstatement done =
            iceberg::reinstate(table, options_->clock, wanted, options_->threads, options_->stop);
        receipt_->snapshots_restored = std::move(done.snapshot_ids);
        receipt_->refs_restored = std::move(done.refs);
        receipt_->notices = std::move(done.notices);
        for (std::string& failure : done.failures) {
            receipt_->failed.push_back({"", std::move(failure)});
        }
    }

    const AnyFs* fs_;
    const RunContents* contents_;
    const UndoOptions* options_;
    UndoReceipt* receipt_;
};

}  // namespace dredge::lake::detail
