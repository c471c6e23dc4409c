#pragma once

#include <dredge/fs/any.hpp>

#include "log_blocks.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

// Writes Hudi tables for tests, benchmarks and the demo. It does not include doctest.
//
//     HudiBuilder table(AnyFs(fs), "lake/trips");
//     table.base(1, {{"a", 10, "first"}}).commit(1);
//     table.log(2, avro_block(2, {{"a", 11, "second"}})).commit(2);
//     table.base(3, {{"a", 11, "second"}}).commit(3, "commit");  // A compaction.
namespace dredge::test {

/// A merge-on-read table of `HudiRow`, merged by event time. Times are numbers for `hudi_time`.
class HudiBuilder {
public:
    /// `properties` are lines that add to or override the usual ones.
    HudiBuilder(AnyFs fs, std::string path, int version = 8, const std::string& properties = "")
        : fs_(std::move(fs)), path_(std::move(path)), version_(version) {
        std::string text =
            "hoodie.table.name=trips\nhoodie.table.type=MERGE_ON_READ\nhoodie.table.recordkey.fields=id\n";
        text += "hoodie.table.version=" + std::to_string(version) + "\n";
        text += version == 9 ? "hoodie.table.ordering.fields=ts\n" : "hoodie.table.precombine.field=ts\n";
        text += version == 6
                    ? "hoodie.timeline.layout.version=1\n"
                      "hoodie.compaction.payload.class=org.apache.hudi.common.model.DefaultHoodieRecordPayload\n"
                    : "hoodie.timeline.layout.version=2\nhoodie.record.merge.mode=EVENT_TIME_ORDERING\n";
        write_file(fs_, join_path(path_, ".hoodie/hoodie.properties"), text + properties);
    }

    /// The table's schema, as later commits will record it.
    std::string schema = hudi_schema(hudi_row_fields());

    /// Chooses the file group that later calls write to.
    HudiBuilder& group(const std::string& id, const std::string& partition = "") {
        id_ = id;
        partition_ = partition;
        return *this;
    }

    HudiBuilder& base(int time, const HudiRows& rows) {
        return base_bytes(time, parquet_bytes(hudi_columns(time, rows)));
    }

    HudiBuilder& base_bytes(int time, const std::string& bytes, const std::string& token = "0-1-1") {
        slice_times_[id_] = time;
        slices_[id_] = {id_ + "_" + token + "_" + hudi_time(time) + ".parquet"};
        return add_file(slices_[id_].base, bytes);
    }

    /// A new log file, named as this version names the work of the commit at `time`.
    HudiBuilder& log(int time, const std::string& bytes) {
        const int named = version_ == 6 ? slice_times_.try_emplace(id_, time).first->second : time;
        const std::string stem = "." + id_ + "_" + hudi_time(named) + ".log.";
        return add_file(slices_[id_].logs.emplace_back(stem + std::to_string(++log_numbers_[stem]) + "_0-1-1"), bytes);
    }

    /// Adds to the last file, as writers do on HDFS.
    HudiBuilder& append(const std::string& bytes) {
        const std::string before = read_file(fs_, last_file());
        write_file(fs_, last_file(), before + bytes);
        written_.push_back({partition_, id_, last_, before.size(), bytes.size()});
        return *this;
    }

    [[nodiscard]] std::string last_file() const { return join_path(path_, last_); }

    /// Completes a write of the files added since the last one ended. It completes at `completion`, or at once.
    HudiBuilder& commit(int time, const std::string& action = "deltacommit", int completion = 0) {
        const std::string completed =
            version_ == 6 ? "" : "_" + hudi_time(std::max(time, completion)).replace(16, 1, "1");
        instant(hudi_time(time) + completed + "." + action, version_ == 6 ? json_metadata() : avro_metadata());
        return forget();
    }

    /// Leaves a write unfinished, with the files added since the last one ended.
    HudiBuilder& fail(int time) { return instant(hudi_time(time) + ".deltacommit.inflight").forget(); }

    /// Leaves the files added since the last write ended out of every commit.
    HudiBuilder& forget() {
        written_.clear();
        replaced_.clear();
        return *this;
    }

    /// Has the next commit replace the current file group.
    HudiBuilder& replace() {
        replaced_[partition_].push_back(id_);
        return *this;
    }

    /// Of the current file group. The plan names its last base, and the logs written since.
    HudiBuilder& request_compaction(int time) {
        const std::string plan_schema =
            hudi_schema(R"({"name":"operations","type":{"type":"array","items":)"
                        R"({"type":"record","name":"operation","fields":)"
                        R"([{"name":"fileId","type":"string"},{"name":"partitionPath","type":"string"},)"
                        R"({"name":"dataFilePath","type":"string"},)"
                        R"({"name":"deltaFilePaths","type":{"type":"array","items":"string"}}]}}})");
        const Slice slice = std::exchange(slices_[id_], {});
        testing::AvroDatum plan;
        plan.add_long(1).add_bytes(id_).add_bytes(partition_).add_bytes(slice.base);
        for (const std::string& log : slice.logs) {
            plan.add_long(1).add_bytes(log);
        }
        plan.add_long(0).add_long(0);
        slice_times_[id_] = time;
        return instant(hudi_time(time) + ".compaction.requested",
                       testing::avro_file(plan_schema, std::vector{plan.bytes}));
    }

    HudiBuilder& instant(const std::string& name, const std::string& content = "") {
        write_file(fs_, join_path(timeline(), name), content);
        return *this;
    }

    [[nodiscard]] std::string timeline() const {
        return join_path(path_, version_ == 6 ? ".hoodie" : ".hoodie/timeline");
    }

private:
    struct Slice {
        std::string base;
        std::vector<std::string> logs{};
    };

    struct Written {
        std::string partition;
        std::string id;
        std::string path;
        std::size_t offset;
        std::size_t bytes;
    };

    HudiBuilder& add_file(const std::string& name, const std::string& bytes) {
        last_ = join_path(partition_, name);
        write_file(fs_, join_path(join_path(path_, partition_), ".hoodie_partition_metadata"),
                   "commitTime=" + hudi_time(0) + "\npartitionDepth=" + (partition_.empty() ? "0" : "1") + "\n");
        write_file(fs_, last_file(), bytes);
        written_.push_back({partition_, id_, last_, 0, bytes.size()});
        return *this;
    }

    [[nodiscard]] std::string json_metadata() const {
        nlohmann::json stats = nlohmann::json::object();
        for (const Written& file : written_) {
            stats[file.partition].push_back({{"fileId", file.id},
                                             {"path", file.path},
                                             {"logOffset", file.offset},
                                             {"totalWriteBytes", file.bytes},
                                             {"fileSizeInBytes", file.offset + file.bytes}});
        }
        return nlohmann::json{{"partitionToWriteStats", stats},
                              {"partitionToReplaceFileIds", replaced_},
                              {"extraMetadata", {{"schema", schema}}}}
            .dump();
    }

    /// Every field is nullable, as in Hudi's own schema. Other readers insist on it.
    [[nodiscard]] std::string avro_metadata() const {
        const auto map_of = [](const std::string& values) { return R"({"type":"map","values":)" + values + "}"; };
        const auto list_of = [](const std::string& items) { return R"({"type":"array","items":)" + items + "}"; };
        const std::string text = R"("string")";
        const std::string stat = R"({"type":"record","name":"stat","fields":[)" + hudi_field("fileId", text) + "," +
                                 hudi_field("path", text) + "," + hudi_field("totalWriteBytes", R"("long")") + "," +
                                 hudi_field("fileSizeInBytes", R"("long")") + "]}";
        const std::string fields = hudi_field("partitionToWriteStats", map_of(list_of(stat))) + "," +
                                   hudi_field("partitionToReplaceFileIds", map_of(list_of(text))) + "," +
                                   hudi_field("extraMetadata", map_of(text));
        std::map<std::string, std::vector<Written>> by_partition;
        for (const Written& file : written_) {
            by_partition[file.partition].push_back(file);
        }
        testing::AvroDatum datum;
        const auto present = [&]() -> testing::AvroDatum& { return datum.add_long(1); };
        present();
        for (const auto& [partition, files] : by_partition) {
            datum.add_long(1).add_bytes(partition).add_long(std::ssize(files));
            for (const Written& file : files) {
                present().add_bytes(file.id);
                present().add_bytes(file.path);
                present().add_long(static_cast<std::int64_t>(file.bytes));
                present().add_long(static_cast<std::int64_t>(file.offset + file.bytes));
            }
            datum.add_long(0);
        }
        datum.add_long(0);
        present();
        for (const auto& [partition, ids] : replaced_) {
            datum.add_long(1).add_bytes(partition).add_long(std::ssize(ids));
            std::ranges::for_each(ids, [&](const std::string& id) { datum.add_bytes(id); });
            datum.add_long(0);
        }
        datum.add_long(0);
        present().add_long(1).add_bytes("schema").add_bytes(schema).add_long(0);
        return testing::avro_file(hudi_schema(fields), std::vector{datum.bytes});
    }

    AnyFs fs_;
    std::string path_;
    int version_;
    std::string id_ = "group-0";
    std::string partition_;
    std::string last_;
    std::map<std::string, Slice> slices_;
    std::map<std::string, int> slice_times_;
    std::map<std::string, int> log_numbers_;
    std::vector<Written> written_;
    std::map<std::string, std::vector<std::string>> replaced_;
};

}  // namespace dredge::test
