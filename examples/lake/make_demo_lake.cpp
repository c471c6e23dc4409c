// Writes the small lake of `./dev demo`: Delta, Iceberg and Hudi tables with two months of history.
// Usage: example_make_demo_lake FOLDER

#include <dredge/delta/checkpoint.hpp>
#include <dredge/fs.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "hudi/table_builder.hpp"
#include "support/scratch.hpp"

#include <arrow/util/key_value_metadata.h>

#include <iostream>
#include <random>

namespace {

using namespace dredge;
using nlohmann::json;
using std::chrono::days;

/// Builds the lake in memory, where a manual clock can age its files.
class DemoLake {
public:
    explicit DemoLake(std::string root) : root_(std::move(root)) {}

    /// One commit a day until yesterday. Every `overwrite_every` days it replaces all rows.
    void add_delta(const std::string& name, int commits, int rows, int overwrite_every) {
        const std::string table = join_path(root_, name);
        std::vector<std::string> live;
        clock_.set(today_ - days{commits});
        for (int version = 0; version < commits; ++version, clock_.advance(days{1})) {
            const auto now = clock_.now().time_since_epoch().count();
            std::string commit = version == 0 ? first_delta_actions() : "";
            for (const std::string& path :
                 version % overwrite_every == 0 ? std::exchange(live, {}) : decltype(live){}) {
                commit +=
                    json{{"remove", {{"path", path}, {"deletionTimestamp", now}, {"dataChange", true}}}}.dump() + '\n';
            }
            live.push_back("part-" + std::to_string(version) + ".parquet");
            const json add{{"path", live.back()},
                           {"size", write_rows(join_path(table, live.back()), rows)},
                           {"partitionValues", json::object()},
                           {"modificationTime", now},
                           {"dataChange", true}};
            commit += json{{"add", add}}.dump() + '\n';
            write_file(fs_, table + "/_delta_log/" + detail::zero_padded(version, 20) + ".json", commit);
            if (version % 10 == 9) {
                delta::write_checkpoint(fs_, clock_, table);
            }
        }
    }

    void add_iceberg(const std::string& name, int commits, int rows) {
        const std::string table = join_path(root_, name);
        clock_.set(today_ - days{commits * 2});
        const testing::IcebergTableWriter writer(fs_, clock_, table);
        const auto data_file = [](int number) { return "data/part-" + std::to_string(number) + ".parquet"; };
        for (int number = 0; number < commits; ++number, clock_.advance(days{2})) {
            const std::string path = join_path(table, data_file(number));
            const auto bytes = static_cast<std::int64_t>(write_rows(path, rows));
            testing::IcebergCommit commit{
                .add = {{.recorded_path = path, .format = "parquet", .records = rows, .bytes = bytes}}};
            if (number >= 4) {
                commit.remove = {data_file(number - 4)};
            }
            writer.commit(commit);
        }
    }

    void add_hudi(const std::string& name) const {
        test::HudiRows rows;
        for (int id = 0; id < 20'000; ++id) {
            rows.push_back({"trip-" + std::to_string(id), 1, "requested", id % 97 * 0.5});
        }
        test::HudiBuilder table(fs_, join_path(root_, name));
        table.base(1, rows).commit(1);
        table.base(2, rows).commit(2, "commit");
        table.log(3, test::avro_block(3, {{"trip-7", 2, "finished", 12.5}})).commit(3);
    }

    /// What a job that crashed three weeks ago left behind.
    void add_orphan(const std::string& path, int rows) {
        clock_.set(today_ - days{21});
        write_rows(join_path(root_, path), rows);
    }

    void save() const {
        for (const std::string& path : memory_.paths()) {
            write_file(PosixFs{}, path, read_file(memory_, path), WriteMode::if_absent);
            test::set_modified(path, memory_.stat(path)->modified);
        }
        std::cout << "Wrote " << memory_.paths().size() << " files under " << root_ << '\n';
    }

private:
    static std::string first_delta_actions() {
        const json column{{"name", "id"}, {"type", "long"}, {"nullable", true}, {"metadata", json::object()}};
        const json metadata{{"id", detail::random_uuid()},
                            {"format", {{"provider", "parquet"}, {"options", json::object()}}},
                            {"schemaString", json{{"type", "struct"}, {"fields", json::array({column})}}.dump()},
                            {"partitionColumns", json::array()},
                            {"configuration", json::object()}};
        return json{{"protocol", {{"minReaderVersion", 1}, {"minWriterVersion", 2}}}}.dump() + '\n' +
               json{{"metaData", metadata}}.dump() + '\n';
    }

    std::size_t write_rows(const std::string& path, int rows) {
        std::vector<std::int64_t> ids(rows);
        std::ranges::generate(ids, std::ref(random_));
        const auto field =
            arrow::field("id", arrow::int64(), true, arrow::key_value_metadata({"PARQUET:field_id"}, {"1"}));
        const auto column = std::make_shared<arrow::Int64Array>(rows, arrow::Buffer::Wrap(ids));
        const std::string bytes =
            test::parquet_bytes(arrow::Table::Make(arrow::schema({field}), arrow::ArrayVector{column}));
        write_file(fs_, path, bytes);
        return bytes.size();
    }

    std::string root_;
    Time today_ = SystemClock::now();
    ManualClock clock_;
    MemoryFs memory_{clock_};
    AnyFs fs_{memory_};
    std::mt19937 random_{1};
};

}  // namespace

int main(int argc, char** argv) {
    const test::ScratchFolder scratch;
    DemoLake lake(argc > 1 ? std::filesystem::weakly_canonical(std::filesystem::absolute(argv[1])).native()
                           : scratch.path());
    lake.add_delta("sales/orders", 60, 20'000, 12);
    lake.add_delta("sales/customers", 5, 60'000, 100);
    lake.add_delta("web/clicks", 45, 4'000, 100);
    lake.add_iceberg("web/sessions", 20, 30'000);
    lake.add_orphan("web/clicks/part-crashed.parquet", 150'000);
    lake.add_orphan("web/sessions/data/part-crashed.parquet", 90'000);
    lake.add_hudi("ops/trips");
    lake.save();
}
