#pragma once

#include <dredge/delta.hpp>
#include <dredge/fs.hpp>

#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

namespace dredge::test {

using std::chrono::days;

/// Writes a Delta table in memory, one commit a minute. Its data files are placeholders.
class DeltaTable {
public:
    using Json = nlohmann::json;
    using Paths = std::vector<std::string>;

    ManualClock clock{Time{days{20'000}}};
    MemoryFs memory{clock};
    AnyFs fs{memory};
    std::string root = "/lake/t";
    std::int64_t version = -1;

    /// Makes version 0.
    explicit DeltaTable(const Json& properties = Json::object(), const Paths& features = {},
                        const Paths& partitions = {}) {
        commit({protocol(features), metadata(properties, partitions)});
    }

    /// The same, on storage that something else also uses.
    DeltaTable(ManualClock its_clock, MemoryFs storage, std::string folder, const Json& properties,
               const Paths& features)
        : clock(std::move(its_clock)), memory(std::move(storage)), root(std::move(folder)) {
        commit({protocol(features), metadata(properties)});
    }

    static Json protocol(const Paths& features) {
        if (features.empty()) {
            return {{"protocol", {{"minReaderVersion", 1}, {"minWriterVersion", 2}}}};
        }
        return {{"protocol",
                 {{"minReaderVersion", 3},
                  {"minWriterVersion", 7},
                  {"readerFeatures", Json::array()},
                  {"writerFeatures", features}}}};
    }

    static Json metadata(const Json& properties, const Paths& partitions = {}) {
        Json fields =
            Json::array({{{"name", "id"}, {"type", "long"}, {"nullable", true}, {"metadata", Json::object()}}});
        for (const std::string& name : partitions) {
            fields.push_back({{"name", name}, {"type", "string"}, {"nullable", true}, {"metadata", Json::object()}});
        }
        return {{"metaData",
                 {{"id", "test"},
                  {"format", {{"provider", "parquet"}, {"options", Json::object()}}},
                  {"schemaString", Json{{"type", "struct"}, {"fields", fields}}.dump()},
                  {"partitionColumns", partitions},
                  {"configuration", properties}}}};
    }

    /// `extra` adds or replaces fields.
    static Json add(const std::string& path, const Json& extra = Json::object()) {
        Json action{{"path", path},
                    {"partitionValues", Json::object()},
                    {"size", 4},
                    {"modificationTime", 1},
                    {"dataChange", true}};
        action.update(extra);
        return {{"add", action}};
    }

    [[nodiscard]] Json remove(const std::string& path, const Json& extra = Json::object()) const {
        Json action{{"path", path}, {"deletionTimestamp", milliseconds()}, {"dataChange", true}};
        action.update(extra);
        return {{"remove", action}};
    }

    static Json vector(const std::string& type, const std::string& location, const Json& offset = 1) {
        return {{"deletionVector",
                 {{"storageType", type},
                  {"pathOrInlineDv", location},
                  {"offset", offset},
                  {"sizeInBytes", 30},
                  {"cardinality", 2}}}};
    }

    [[nodiscard]] std::int64_t milliseconds() const { return clock.now().time_since_epoch().count(); }
    [[nodiscard]] std::string at(std::string_view path) const { return join_path(root, path); }

    static std::string log_path(std::int64_t number, const std::string& suffix = "json") {
        return "_delta_log/" + dredge::detail::zero_padded(number, 20) + "." + suffix;
    }

    void put(std::string_view path, std::string_view content = "data") const { write_file(fs, at(path), content); }
    [[nodiscard]] std::string content(std::string_view path) const { return read_file(fs, at(path)); }
    [[nodiscard]] bool has(std::string_view path) const { return fs.stat(at(path)).has_value(); }
    void erase(std::string_view path) const { static_cast<void>(fs.remove(root, {&path, 1})); }

    void commit(const std::vector<Json>& actions) {
        std::string lines;
        for (const Json& action : actions) {
            lines += action.dump() + '\n';
        }
        put(log_path(++version), lines);
        clock.advance(std::chrono::minutes{1});
    }

    /// Commits `count` new files, one at a time, each named after its version.
    void append(int count = 1) {
        for (int i = 0; i < count; ++i) {
            const std::string path = "f" + std::to_string(version + 1) + ".parquet";
            put(path);
            commit({add(path)});
        }
    }

    /// Replaces every file with a new one.
    void overwrite() {
        const std::string path = "f" + std::to_string(version + 1) + ".parquet";
        std::vector<Json> actions{add(path)};
        for (const std::string& old : live()) {
            actions.push_back(remove(old));
        }
        put(path);
        commit(actions);
    }

    /// Returns the paths written.
    Paths checkpoint() const { return delta::write_checkpoint(fs, clock, root).written; }

    [[nodiscard]] Paths live(std::optional<std::int64_t> at_version = {}) const { return live_on(fs, at_version); }

    [[nodiscard]] Paths live_on(const AnyFs& storage, std::optional<std::int64_t> at_version = {}) const {
        const delta::Snapshot snapshot = delta::load_snapshot(storage, root, {.version = at_version});
        Paths paths;
        for (const delta::DataFile& file : snapshot.files) {
            paths.emplace_back(file.path);
        }
        std::ranges::sort(paths);
        return paths;
    }

    [[nodiscard]] Plan cleanup(const delta::CleanupOptions& options = {}) const {
        return delta::plan_cleanup(fs, clock, root, options);
    }
    [[nodiscard]] Plan vacuum(const delta::VacuumOptions& options = {}) const {
        return delta::plan_vacuum(fs, clock, root, options);
    }
};

/// The paths in a plan, sorted.
inline std::vector<std::string> planned_paths(const Plan& plan) {
    std::vector<std::string> paths;
    for (const Stage& stage : plan.stages) {
        for (const PlannedFile& file : stage) {
            paths.push_back(file.path);
        }
    }
    std::ranges::sort(paths);
    return paths;
}

inline bool holds_for(const Findings& findings, std::string_view reason) {
    return std::ranges::any_of(findings.held,
                               [&](const Held& held) { return held.reason.find(reason) != std::string::npos; });
}

inline std::vector<std::int64_t> readable_versions(const AnyFs& fs, std::string_view table) {
    std::vector<std::int64_t> readable;
    for (const delta::VersionStatus& status : delta::check_versions(fs, table).versions) {
        if (status.readable()) {
            readable.push_back(status.version);
        }
    }
    return readable;
}

}  // namespace dredge::test
