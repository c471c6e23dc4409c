#pragma once

#include <dredge/core/size.hpp>
#include <dredge/delta/detail/commit/rewritable.hpp>
#include <dredge/delta/detail/data/file_rules.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/rewrite/rounds.hpp>
#include <dredge/rewrite/write.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

/// Spark's units are binary, and a bare number is bytes.
inline std::uint64_t target_size_of(const Properties& properties) {
    constexpr const char* name = "delta.targetFileSize";
    const std::string text = properties.word(name).value_or("256m");
    std::string_view unit = text;
    const auto number = parse_integer<std::uint64_t>(take_while(unit, is_digit));
    unit = trim(unit);
    if (take_suffix(unit, "b") && unit.size() == 2) {
        take_suffix(unit, "i");
    }
    const std::size_t power = unit.empty() ? 0 : (unit.size() == 1 ? std::string_view("_kmgt").find(unit) : 5);
    if (number.value_or(0) == 0 || power > 4 || *number > (UINT64_MAX >> (10 * power))) {
        properties.refuse(name, in_quotes(text) + " is not a size such as 134217728 or 128mb");
    }
    return *number << (10 * power);
}

class CompactionPlanner {
public:
    CompactionPlanner(const Table& table, const CompactOptions& options, rewrite::Admit admit)
        : table_(&table),
          log_(&table.state().log()),
          admit_(std::move(admit)),
          plan_{.table = table.path(), .options = options} {}

    CompactionPlan run() && {
        const std::string& where = plan_.options.where;
        const Scan scan(*table_, {.filter = where.empty() ? sql::Filter() : sql::parse_filter(where)});
        record_table(scan.snapshot());
        const FileRules rules(log_->fs(), plan_);
        if (rules.is_clustered() && (!where.empty() || !rules.order_name().empty())) {
            throw Error(
                ErrorKind::refused, plan_.table,
                "the table is clustered, so it takes neither option `where`, option `sort_by` nor option `zorder_by`");
        }
        std::vector<rewrite::Input> inputs = choose_inputs(scan, rules);
        if (!inputs.empty() && rules.files().fields.empty()) {
            throw Error(ErrorKind::unsupported, plan_.table, "the table has no column that a file could hold");
        }
        if (plan_.options.purge) {
            rewrite::find_dropped_columns(rules.files(), inputs, rules.other_columns(), log_->threads());
        }
        std::vector<Held> held = std::move(plan_.packing.held);
        plan_.packing = rewrite::plan_groups(std::move(inputs), plan_.options.packing_rules(rules.order_name()));
        hold_each(plan_.packing.held, held);
        for (rewrite::Group& group : plan_.packing.groups) {
            for (rewrite::Input& input : group.inputs) {
                input.record = record_of(scan, parse_integer<std::size_t>(input.record).value());
            }
        }
        return std::move(plan_);
    }

private:
    void record_table(const Snapshot& snapshot) {
        const Replay& latest = replay_behind(snapshot);
        plan_.notices = snapshot.notices;
        std::ranges::move(require_rewritable(*log_, latest), std::back_inserter(plan_.notices));
        plan_.version = latest.version;
        plan_.stamp = stamp_of(log_->fs(), plan_.table, latest.version);
        plan_.table_actions = latest.table.protocol->json + '\n' + latest.table.metadata->json + '\n';
        for (const char* name : {row_tracking_domain, clustering_domain}) {
            const auto domain = latest.table.domains.find(name);
            plan_.table_actions += domain == latest.table.domains.end() ? "" : domain->second.json + '\n';
        }
        if (!plan_.options.target_size) {
            plan_.options.target_size = target_size_of(Properties(plan_.table, latest.metadata()));
        }
        plan_.options.only_files.reset();
    }

    /// For now, an input's record is its position in the snapshot.
    std::vector<rewrite::Input> choose_inputs(const Scan& scan, const FileRules& rules) {
        TablePaths paths(plan_.table);
        std::vector<rewrite::Input> inputs;
        for (const std::size_t position : scan.files()) {
            const PlacedPath placed = paths.of_data(scan.snapshot().files[position].path);
            rewrite::Input input = input_of(scan, position, placed.path);
            input.record = std::to_string(position);
            if (!admit_(input.path)) {
                continue;
            }
            if (placed.place == Place::elsewhere) {
                hold(plan_.packing.held, {"outside_named_places"_code, "in a store that was not named"}, input.bytes);
            } else if (rules.is_clustered() && !scan.snapshot().details[position]->clustering_provider.empty()) {
                hold(plan_.packing.held,
                     {"clustered"_code, "clustered by another engine, whose layout a merge would undo"}, input.bytes);
            } else {
                inputs.push_back(std::move(input));
            }
        }
        return inputs;
    }

    const Table* table_;
    const Log* log_;
    rewrite::Admit admit_;
    CompactionPlan plan_;
};

}  // namespace dredge::delta::detail
