// Adds a job from outside the library, and a store. The job runs in a sweep, with JSON and a saved plan.

#include <dredge/fs/memory.hpp>
#include <dredge/lake.hpp>

#include <chrono>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

using namespace dredge;

/// Deletes the old `_SUCCESS` file that a Spark job leaves in a table's folder.
struct DropMarkers {
    static constexpr std::string_view name = "drop-markers";
    static constexpr RootKind format = RootKind::delta;

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (Duration, older_than));
    };
    Options options{.older_than = std::chrono::days{30}};

    [[nodiscard]] Plan plan(const lake::JobContext& context) const {
        Plan result = context.empty_plan();
        const auto marker = context.table.fs().stat(join_path(result.root, "_SUCCESS"));
        if (marker && marker->modified < time_before(context.now, options.older_than)) {
            result.stages.push_back({{marker->name, marker->bytes, "old marker", "old_marker"_code}});
        }
        return result;
    }

    [[nodiscard]] Receipt run(const lake::JobRun& run) const { return run.apply(plan(run)); }
};

void write_table(const MemoryFs& memory, Time time) {
    memory.put("mem://lake/orders/_delta_log/00000000000000000000.json",
               R"({"protocol":{"minReaderVersion":1,"minWriterVersion":2}})"
               "\n"
               R"({"metaData":{"id":"orders","schemaString":"{}","partitionColumns":[],"configuration":{}}})",
               time);
    memory.put("mem://lake/orders/_SUCCESS", "", time);
}

}  // namespace

int main() {
    const MemoryFs memory;
    write_table(memory, SystemClock::now() - std::chrono::days{10});

    Stores stores;
    stores.add({.schemes = {"mem"}, .open = [memory](const StoreProperties& /*vended*/) { return AnyFs(memory); }});

    std::vector<lake::AnyJob> jobs = lake::standard_jobs();
    jobs.emplace_back(DropMarkers{.options = {.older_than = std::chrono::days{7}}});
    const lake::Session session({.stores = stores, .jobs = jobs});

    const lake::Lake found = session.find({.root = "mem://lake"});
    const lake::SweepOutcome planned = session.sweep(found, {.intent = {.save_plan = "mem://plans/nightly.json"}});
    std::cout << format_json(as_json(planned), 2) << '\n';

    // The plan carries the 7 days, so a session that knows only the default of 30 still obeys it.
    const lake::Session later({.stores = stores, .jobs = {DropMarkers{}}});
    const lake::SweepOutcome applied = later.apply(later.read_plan("mem://plans/nightly.json"));
    return applied.receipts.at(0).ok() && !memory.stat("mem://lake/orders/_SUCCESS") ? 0 : 1;
}
