#include <dredge/core/version.hpp>
#include <dredge/lake/cluster/worker.hpp>

#include "nightly/night.hpp"
#include "rewrite/helpers.hpp"
#include "rewrite/iceberg/row_table.hpp"

#include <atomic>
#include <thread>

namespace dredge::test {
namespace {

using Tasks = std::vector<std::string>;
/// Gives the reply to one task.
using OnTask = std::function<std::string(const std::string&)>;

/// The driver and its workers, on one store.
struct Cluster {
    AnyFs fs;
    ManualClock clock;
    std::size_t threads = 1;

    [[nodiscard]] lake::SessionOptions options_on(const AnyFs& storage) const {
        Stores stores;
        stores.add({.schemes = {"mem"}, .open = [storage](const StoreProperties& /*vended*/) { return storage; }});
        return {.stores = stores, .clock = AnyClock(clock), .threads = threads};
    }

    [[nodiscard]] std::string work(const std::string& task) const {
        return lake::Worker(lake::Session(options_on(fs))).run(task);
    }

    /// False if the try was over before that operation.
    [[nodiscard]] bool dies_at(std::uint64_t operation, const std::string& task) const {
        const testing::FaultyFs dying(fs);
        dying.script().inject(operation, testing::Fault::crash_after);
        detail::attempt([&] { static_cast<void>(lake::Worker(lake::Session(options_on(AnyFs(dying)))).run(task)); });
        return dying.script().crashed();
    }

    [[nodiscard]] lake::Session driver(const OnTask& on_task) const {
        lake::SessionOptions options = options_on(fs);
        options.jobs = lake::sweep_jobs();
        options.workers = {.slots = 1, .run = [on_task](std::span<const std::string> tasks) {
                               Tasks replies;
                               std::ranges::transform(tasks, std::back_inserter(replies), on_task);
                               return replies;
                           }};
        return lake::Session(options);
    }

    [[nodiscard]] lake::JobReceipt run(const lake::AnyJob& job, const std::string& table, const OnTask& on_task) const {
        return driver(on_task).run(job, table, {.intent = {.apply = true}}).receipt.value();
    }

    // NOLINTNEXTLINE(modernize-use-nodiscard)
    lake::SweepOutcome sweep(const OnTask& on_task, bool trash = false) const {
        return driver(on_task).sweep(lake::find_tables(fs, "mem://lake"), {.intent = {.apply = true, .trash = trash}});
    }
};

/// Nine partitions of two files, which is three waves for one slot.
struct SpreadTable {
    ManualClock clock{parse_time("2025-06-01")};
    RowTable table{clock, MemoryFs(clock), "mem://lake/t", nlohmann::json::object()};
    Cluster cluster{table.fs, table.clock};

    SpreadTable() {
        for (std::int64_t id = 0; id < 18; ++id) {
            table.append_rows({id}, std::to_string(id % 9));
        }
    }

    [[nodiscard]] lake::JobReceipt compact(const OnTask& on_task) const {
        return cluster.run(lake::CompactDelta{{.no_writers = true}}, table.root, on_task);
    }
};

/// Two Delta tables with dead files and an orphan. "clone" needs the first file of "t".
struct SpreadLake {
    ManualClock clock{parse_time("2025-06-01")};
    MemoryFs memory{clock};
    DeltaTable table{clock, memory, "mem://lake/t", nlohmann::json::object(), {}};
    DeltaTable clone{clock, memory, "mem://lake/clone", nlohmann::json::object(), {}};
    Cluster cluster{table.fs, clock};

    SpreadLake() {
        table.append(3);
        table.overwrite();
        table.put("orphan.parquet");
        clone.commit({DeltaTable::add("mem://lake/t/f1.parquet")});
        clock.advance(days{10});
    }

    [[nodiscard]] std::set<std::string> data() const {
        const Paths all = memory.paths();
        std::set<std::string> names;
        for (const std::string& path : all) {
            if (detail::parent_path(path) == table.root) {
                names.emplace(detail::base_name(path));
            }
        }
        return names;
    }
};

/// A rewrite that waits for the other tables' runs to start, and reports how many were under way.
template <bool by_workers>
struct Gathering {
    static constexpr std::string_view name = "gather";
    static constexpr RootKind format = RootKind::delta;
    static constexpr lake::JobTraits traits{.rewrites = true, .writes_by_workers = by_workers};
    static constexpr int tables = 5;
    static inline std::atomic<int> started = 0;
    static inline std::atomic<int> ended = 0;

    struct Options {};
    Options options{};

    static lake::Change plan(const lake::JobContext& /*context*/) { return {.is_needed = true}; }

    static lake::Change run(const lake::JobRun& /*run*/) {
        ++started;
        // Those that take turns can never all start, so their patience is short.
        for (int patience = by_workers ? 30'000 : 20; patience != 0 && started < tables; --patience) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        const int seen = started;
        return {.is_needed = true, .fields = {{"under_way", seen - ended++}}};
    }
};

/// In a sweep with two cores and many workers.
template <class Job>
int most_under_way() {
    const ManualClock clock{parse_time("2025-06-01")};
    const MemoryFs memory{clock};
    for (int i = 0; i < Job::tables; ++i) {
        const DeltaTable table{clock, memory, "mem://lake/t" + std::to_string(i), nlohmann::json::object(), {}};
    }
    const Cluster cluster{AnyFs(memory), clock, 2};
    lake::SessionOptions options = cluster.options_on(cluster.fs);
    options.jobs = {Job{}};
    options.workers = {.slots = 8, .run = [](std::span<const std::string> /*tasks*/) { return Tasks{}; }};
    const lake::SweepOutcome outcome =
        lake::Session(options).sweep(lake::find_tables(cluster.fs, "mem://lake"), {.intent = {.apply = true}});
    REQUIRE(outcome.count(lake::Outcome::done) == Job::tables);
    int most = 0;
    for (const lake::TableReceipt& table : outcome.receipts) {
        most = std::max(most, table.jobs.at(0).change.value().fields.at("under_way").get<int>());
    }
    return most;
}

const Receipt& vacuum_in(const lake::SweepOutcome& outcome) {
    const auto& jobs = outcome.receipts.at(1).jobs;
    return std::ranges::find(jobs, "vacuum", &lake::JobReceipt::name)->receipt;
}

TEST_CASE("a group is committed once, however often its task is tried and wherever a try dies") {
    for (std::uint64_t operation = 0, deaths = 1; deaths != 0; ++operation) {
        CAPTURE(operation);
        const SpreadTable spread;
        const auto rows = spread.table.rows();
        deaths = 0;
        const lake::JobReceipt done = spread.compact([&](const std::string& task) {
            deaths += spread.cluster.dies_at(operation, task) ? 1 : 0;
            std::string first = spread.cluster.work(task);
            CHECK(spread.cluster.work(task) != first);
            return first;
        });
        CHECK((done.receipt.ok() && done.change->rewriting->files_in == 18));
        CHECK((spread.table.live().size() == 9 && spread.table.rows() == rows));
    }
}

TEST_CASE("rewrites that stay on the driver take turns at its cores, and the workers' do not") {
    CHECK(most_under_way<Gathering<false>>() <= 2);
    CHECK(most_under_way<Gathering<true>>() == 5);
}

TEST_CASE("a wave that fails holds its groups, and the others are committed") {
    const SpreadTable spread;
    const auto rows = spread.table.rows();
    int tasks = 0;
    const lake::JobReceipt done = spread.compact([&](const std::string& task) {
        return ++tasks == 2 ? throw std::runtime_error("the executor was lost") : spread.cluster.work(task);
    });
    REQUIRE(done.receipt.failed.size() == 1);
    CHECK(mentions(done.receipt.failed[0].error, "the executor was lost"));
    CHECK((done.change->rewriting->files_in == 10 && holds_for(done.receipt, "the executor was lost")));
    CHECK(spread.table.rows() == rows);
}

TEST_CASE("a reply of another group, another release or another store is not committed") {
    const SpreadTable spread;
    const auto rows = spread.table.rows();
    std::string first;
    OnTask on_task;
    std::string cause;
    SUBCASE("another group") {
        cause = "not of the group";
        on_task = [&](const std::string& task) { return first.empty() ? first = spread.cluster.work(task) : first; };
    }
    SUBCASE("another release") {
        cause = "install the same on both";
        on_task = [&](const std::string& task) {
            return spread.cluster.work(detail::replaced(task, library_version, "9.9.9"));
        };
    }
    SUBCASE("another store") {
        cause = "do they share the store";
        on_task = [&](const std::string& task) {
            const MemoryFs copy;
            for (const std::string& path : spread.table.memory.paths()) {
                copy.put(path, read_file(spread.table.fs, path), spread.table.clock.now());
            }
            return Cluster{AnyFs(copy), spread.table.clock}.work(task);
        };
    }
    const lake::JobReceipt done = spread.compact(on_task);
    CHECK(mentions(done.receipt.failed.at(0).error, cause));
    CHECK((spread.table.rows() == rows && spread.table.live().size() == (first.empty() ? 18 : 17)));
}

TEST_CASE("workers apply each group's own Iceberg deletes") {
    for (const int version : {2, 3}) {
        IcebergRows table(version);
        for (const std::int64_t first : {0, 10, 20}) {
            const std::string partition = std::to_string(first);
            table.append(ids_from(first, 5), partition);
            table.upsert({first + 1, first + 7}, partition);
            table.delete_rows({first + 2});
        }
        table.delete_keys({3, 23}, "");
        const IcebergRows::Rows before = table.rows();
        const AnyFs fs(table.memory);
        const auto write = [&](std::span<const std::string> plans) {
            std::vector<rewrite::Written> all;
            for (const std::string& text : plans) {
                const iceberg::CompactionPlan plan = iceberg::parse_compaction_plan(text);
                CHECK(plan.deletes.size() == 3);
                all.push_back({iceberg::write_group(fs, plan, 0)});
            }
            return all;
        };
        const auto report = iceberg::compact(
            table.open(), {}, {}, {.clock = AnyClock(table.clock), .elsewhere = rewrite::Elsewhere{.write = write}});
        CHECK((report.ok() && report.groups.size() == 3 && table.files().size() == 3));
        CHECK(table.rows() == before);
    }
}

TEST_CASE("workers keep what another table needs, and the receipt has what a try that died has deleted") {
    for (const bool trash : {false, true}) {
        for (std::uint64_t operation = 0, deaths = 1; deaths != 0; ++operation) {
            CAPTURE(operation);
            const SpreadLake lake;
            deaths = 0;
            const lake::SweepOutcome outcome = lake.cluster.sweep(
                [&](const std::string& task) {
                    deaths += lake.cluster.dies_at(operation, task) ? 1 : 0;
                    return lake.cluster.work(task);
                },
                trash);
            CHECK(outcome.outcome() == lake::Outcome::done);
            CHECK(lake.data() == std::set<std::string>{"f1.parquet", "f4.parquet"});
            CHECK(vacuum_in(outcome).removed.size() == 3);
            CHECK(holds_for(vacuum_in(outcome), "mem://lake/clone"));
        }
    }
}

TEST_CASE("a task that never replies fails its job, whose receipt is still true") {
    const SpreadLake lake;
    const lake::SweepOutcome outcome = lake.cluster.sweep([&](const std::string& task) -> std::string {
        static_cast<void>(lake.cluster.work(task));
        lake.table.put("f2.parquet");
        throw std::runtime_error("the executor was lost");
    });
    CHECK(outcome.outcome() == lake::Outcome::failed);
    CHECK((vacuum_in(outcome).removed.size() == 2 && holds_for(vacuum_in(outcome), "the worker kept them")));
}

TEST_CASE("a file that a clone comes to need while a worker moves it is brought back") {
    SpreadLake lake;
    const lake::SweepOutcome outcome = lake.cluster.sweep(
        [&](const std::string& task) {
            lake.clone.commit({DeltaTable::add("mem://lake/t/f2.parquet")});
            return lake.cluster.work(task);
        },
        true);
    CHECK(lake.data() == std::set<std::string>{"f1.parquet", "f2.parquet", "f4.parquet"});
    CHECK(vacuum_in(outcome).removed.size() == 2);
}

TEST_CASE("a try that comes after its sweep, or that sees a copy of the table, deletes nothing") {
    const SpreadLake lake;
    const std::set<std::string> before = lake.data();
    const MemoryFs copy(lake.clock);
    for (const std::string& path : lake.memory.paths()) {
        copy.put(path, read_file(lake.table.fs, path), lake.memory.stat(path)->modified);
    }
    const Paths copied = copy.paths();
    std::string kept;
    const lake::SweepOutcome outcome =
        lake.cluster.sweep([&](const std::string& task) { return Cluster{AnyFs(copy), lake.clock}.work(kept = task); });
    CHECK(mentions(outcome.receipts.at(1).error.value(), "does not share the driver's store"));
    CHECK(mentions(lake.cluster.work(kept), "its task is over"));
    CHECK((lake.data() == before && copy.paths() == copied && outcome.receipts.at(1).bytes() == 0));
}

TEST_CASE("a stop reaches a worker before its next round" * doctest::test_suite("concurrent")) {
    const SpreadLake lake;
    const std::set<std::string> before = lake.data();
    std::stop_source stop;
    const testing::FaultyFs watched(lake.table.fs);
    const auto has_permit = [&] { return !list_folder(lake.memory, "mem://lake/t/_dredge_busy").empty(); };
    watched.script().on_each([&](testing::Operation /*operation*/, std::string_view path) {
        if (path.ends_with("_delta_log") && stop.request_stop()) {
            while (has_permit()) {
                std::this_thread::yield();
            }
        }
        return testing::Fault::none;
    });
    const auto on_task = [&](const std::string& task) { return Cluster{AnyFs(watched), lake.clock}.work(task); };
    const lake::SweepOutcome outcome =
        lake.cluster.driver(on_task).sweep(lake::find_tables(lake.table.fs, "mem://lake"),
                                           {.intent = {.apply = true}, .options = {.stop = stop.get_token()}});
    CHECK((outcome.cancelled && vacuum_in(outcome).cancelled && lake.data() == before));
}

TEST_CASE("waves are sent and committed side by side" * doctest::test_suite("concurrent")) {
    SpreadTable spread;
    spread.cluster.threads = 4;
    const auto rows = spread.table.rows();
    std::atomic<int> tasks = 0;
    const lake::JobReceipt done = spread.compact([&](const std::string& task) {
        ++tasks;
        return spread.cluster.work(task);
    });
    CHECK((done.receipt.ok() && tasks == 9 && spread.table.rows() == rows));
}

}  // namespace
}  // namespace dredge::test
