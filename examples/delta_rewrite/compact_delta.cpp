// Compacts a Delta table in one call, and then another in three steps that could run on different machines.
#include <dredge/delta/compact.hpp>
#include <dredge/delta/read.hpp>

#include "rewrite/row_table.hpp"

#include <iostream>
#include <string>
#include <vector>

namespace {

dredge::test::RowTable table_of_small_files() {
    dredge::test::RowTable table;
    for (std::int64_t id = 0; id < 6; ++id) {
        table.append_rows({id}, id % 2 == 0 ? "even" : "odd");
    }
    return table;
}

bool compact_at_once(const dredge::AnyFs& fs, const std::string& path) {
    using namespace dredge;
    const rewrite::Report report = delta::compact(delta::open_table(fs, path), {.where = "p = 'even'"});
    const BatchStream rows = delta::read_rows(delta::open_table(fs, path));
    std::cout << report.files_in << " files became " << report.files_out << '\n';
    return report.ok() && report.files_out == 1 && rows.to_table()->num_rows() == 6;
}

bool compact_in_steps(const dredge::AnyFs& fs, const std::string& path) {
    using namespace dredge;
    const delta::CompactionPlan plan = delta::plan_compaction(delta::open_table(fs, path));
    const std::string saved = delta::format_compaction_plan(plan);
    std::vector<rewrite::GroupResult> results(plan.packing.groups.size());
    for (std::size_t group = 0; group < results.size(); ++group) {
        results[group] = delta::write_group(fs, delta::parse_compaction_plan(saved), group);  // On any machine.
    }
    const rewrite::Landing landing = delta::commit_compaction(fs, AnyClock(), plan, results);
    return landing.conflicts.empty() && landing.version == 7;
}

}  // namespace

int main() {
    const dredge::test::RowTable first = table_of_small_files();
    const dredge::test::RowTable second = table_of_small_files();
    return compact_at_once(first.fs, first.root) && compact_in_steps(second.fs, second.root) ? 0 : 1;
}
