#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/iceberg/detail/commit/path_table.hpp>
#include <dredge/iceberg/manifests.hpp>
#include <dredge/iceberg/path_catalog.hpp>
#include <dredge/testing/iceberg_manifests.hpp>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace dredge::testing {

struct IcebergTableSpec {
    /// Names and types, with ids from 1.
    std::vector<std::pair<std::string, std::string>> columns{{"id", "long"}};
    /// Transforms, and the ids of their columns.
    std::vector<std::pair<std::string, int>> partitioning{};
    iceberg::Properties properties{};
    AvroFileOptions avro{};
};

struct IcebergCommit {
    /// Each needs a `path` relative to the table, and is written as `bytes` bytes of filler. One with
    /// a `recorded_path` is only recorded.
    std::vector<iceberg::ContentFile> add{};
    /// Paths relative to the table.
    std::vector<std::string> remove{};
    /// Empty for a staged snapshot on top of main. A new branch starts from main.
    std::string branch = "main";
};

/// Writes an Iceberg path table for tests. Its metadata is real; its data files are filler. It
/// holds no state, so it can also play a second writer.
template <FileSystem Fs>
class IcebergTableWriter {
public:
    using Json = nlohmann::json;

    /// Creates the table, unless it exists.
    template <Clock C>
    IcebergTableWriter(Fs fs, const C& clock, std::string root, const IcebergTableSpec& spec = {})
        : fs_(std::move(fs)), now_([clock] { return clock.now(); }), root_(std::move(root)), avro_(spec.avro) {
        if (list_folder(fs_, join_path(root_, "metadata")).empty()) {
            write_file(fs_, join_path(root_, "metadata/v1.metadata.json"), first_version(spec).dump());
        }
    }

    [[nodiscard]] iceberg::Table table() const { return iceberg::open_table(fs_, root_); }

    /// Commits any change to the metadata document.
    void edit(const std::function<void(Json&)>& change) const { edit(table(), change); }

    /// `settings` are members of the ref, such as {{"max-ref-age-ms", 1000}}.
    void set_ref(const std::string& name, const char* type, std::int64_t snapshot,
                 Json settings = Json::object()) const {
        settings.update({{"type", type}, {"snapshot-id", snapshot}});
        edit([&](Json& document) { document["refs"][name] = settings; });
    }

    /// Returns the snapshot's id. Ids count from 1, like sequence numbers.
    std::int64_t commit(IcebergCommit change) const {
        const iceberg::Table base = table();
        const auto& refs = base.metadata().refs;
        const auto head = refs.contains(change.branch) ? refs.find(change.branch) : refs.find("main");
        std::int64_t id = 0;
        edit(base, [&](Json& document) {
            id = document["last-sequence-number"].get<std::int64_t>() + 1;
            std::vector<iceberg::Manifest> manifests = write_added(base, std::move(change.add), id);
            Json snapshot{{"snapshot-id", id}, {"sequence-number", id}, {"timestamp-ms", now_ms()}};
            snapshot["schema-id"] = document["current-schema-id"];
            if (head != refs.end()) {
                snapshot["parent-snapshot-id"] = head->second.snapshot_id;
                carry_over(base, *base.metadata().snapshot(head->second.snapshot_id), change.remove, id, manifests);
            }
            if (document.contains("next-row-id")) {
                give_row_ids(document, snapshot, manifests);
            }
            snapshot["summary"] = summary(manifests, change.remove.empty());
            snapshot["manifest-list"] = write_avro("snap-", iceberg::detail::writing::manifest_list(manifests, avro_));
            document["snapshots"].push_back(snapshot);
            document["last-sequence-number"] = id;
            if (!change.branch.empty()) {
                document["refs"][change.branch].update(Json{{"type", "branch"}, {"snapshot-id", id}});
            }
            if (change.branch == "main") {
                document["current-snapshot-id"] = id;
                document["snapshot-log"].push_back({{"snapshot-id", id}, {"timestamp-ms", now_ms()}});
            }
        });
        return id;
    }

    /// Appends files of one record and 100 bytes to an unpartitioned table, and removes others.
    std::int64_t append(const std::vector<std::string>& paths, std::vector<std::string> remove = {},
                        std::string branch = "main") const {
        IcebergCommit change{.remove = std::move(remove), .branch = std::move(branch)};
        for (const std::string& path : paths) {
            change.add.push_back({.path = path, .records = 1, .bytes = 100});
        }
        return commit(std::move(change));
    }

private:
    using Files = std::vector<iceberg::ContentFile>;

    void edit(const iceberg::Table& base, const std::function<void(Json&)>& change) const {
        auto document = iceberg::detail::read_metadata_json(fs_, base.metadata_file());
        change(document);
        iceberg::detail::commit_next_version(
            AnyFs(fs_), base, iceberg::detail::MetadataEdit(std::move(document), base).apply({.time = now_()}));
    }

    [[nodiscard]] std::int64_t now_ms() const { return now_().time_since_epoch().count(); }

    [[nodiscard]] Json first_version(const IcebergTableSpec& spec) const {
        Json columns = Json::array();
        for (const auto& [name, type] : spec.columns) {
            columns.push_back({{"id", columns.size() + 1}, {"name", name}, {"type", type}, {"required", false}});
        }
        Json fields = Json::array();
        for (const auto& [transform, source] : spec.partitioning) {
            const std::string suffix = transform == "identity" ? "" : "_" + transform.substr(0, transform.find('['));
            fields.push_back({{"field-id", 1000 + fields.size()},
                              {"name", spec.columns.at(static_cast<std::size_t>(source - 1)).first + suffix},
                              {"transform", transform},
                              {"source-id", source}});
        }
        return {
            {"format-version", 2},         {"table-uuid", dredge::detail::random_uuid()},
            {"location", root_},           {"last-sequence-number", 0},
            {"last-updated-ms", now_ms()}, {"properties", spec.properties},
            {"current-schema-id", 0},      {"schemas", {{{"schema-id", 0}, {"type", "struct"}, {"fields", columns}}}},
            {"default-spec-id", 0},        {"partition-specs", {{{"spec-id", 0}, {"fields", fields}}}}};
    }

    static void give_row_ids(Json& document, Json& snapshot, std::vector<iceberg::Manifest>& manifests) {
        const std::int64_t first = document["next-row-id"];
        std::int64_t next = first;
        for (iceberg::Manifest& manifest : manifests) {
            if (!manifest.holds_deletes && !manifest.first_row_id) {
                manifest.first_row_id = std::exchange(next, next + manifest.records.live().value_or(0));
            }
        }
        snapshot.update({{"first-row-id", first}, {"added-rows", next - first}});
        document["next-row-id"] = next;
    }

    static Json summary(const std::vector<iceberg::Manifest>& manifests, bool is_append) {
        std::array<std::int64_t, 2> totals{};
        for (const iceberg::Manifest& manifest : manifests) {
            totals.at(manifest.holds_deletes ? 1 : 0) += manifest.files.live().value_or(0);
        }
        return {{"operation", is_append ? "append" : "overwrite"},
                {"total-data-files", std::to_string(totals[0])},
                {"total-delete-files", std::to_string(totals[1])}};
    }

    [[nodiscard]] std::string write_avro(const std::string& prefix, const std::string& bytes) const {
        std::string path = join_path(root_, "metadata/" + prefix + dredge::detail::random_uuid() + ".avro");
        write_file(fs_, path, bytes);
        return path;
    }

    /// `status_of(file)` is 0 for an existing file, 1 for an added one and 2 for a deleted one.
    template <class StatusOf>
    [[nodiscard]] iceberg::Manifest write_manifest(const iceberg::Table& base, const Files& files, std::int64_t id,
                                                   StatusOf status_of) const {
        namespace writing = iceberg::detail::writing;
        const iceberg::PartitionSpec& spec = *base.metadata().spec(files.front().spec_id);
        std::vector<std::string> entries;
        std::array<std::int64_t, 3> counts{};
        std::array<std::int64_t, 3> records{};
        for (const iceberg::ContentFile& file : files) {
            entries.push_back(writing::entry(file, status_of(file), spec));
            const auto status = static_cast<std::size_t>(status_of(file));
            ++counts.at(status);
            records.at(status) = iceberg::detail::wrapping_add(records.at(status), file.records);
        }
        const std::string bytes = avro_file(writing::entry_schema(spec), entries, avro_);
        return {.path = write_avro("m-", bytes),
                .bytes = std::ssize(bytes),
                .spec_id = spec.id,
                .holds_deletes = files.front().content != iceberg::Content::data,
                .sequence_number = id,
                .added_snapshot_id = id,
                .files = {counts[1], counts[0], counts[2]},
                .records = {records[1], records[0], records[2]},
                .partitions = writing::summaries(files, spec)};
    }

    [[nodiscard]] std::vector<iceberg::Manifest> write_added(const iceberg::Table& base, Files files,
                                                             std::int64_t id) const {
        std::map<std::pair<int, bool>, Files> groups;
        for (iceberg::ContentFile& file : files) {
            if (file.recorded_path.empty()) {
                file.recorded_path = join_path(root_, file.path);
                write_file(fs_, file.recorded_path, std::string(static_cast<std::size_t>(file.bytes), 'x'));
            }
            groups[{file.spec_id, file.content == iceberg::Content::data}].push_back(std::move(file));
        }
        std::vector<iceberg::Manifest> manifests;
        manifests.reserve(groups.size());
        for (const auto& [kind, group] : groups) {
            manifests.push_back(write_manifest(base, group, id, [](const iceberg::ContentFile&) { return 1; }));
        }
        return manifests;
    }

    void carry_over(const iceberg::Table& base, const iceberg::Snapshot& parent,
                    const std::vector<std::string>& removed, std::int64_t id,
                    std::vector<iceberg::Manifest>& manifests) const {
        const auto status_of = [&](const iceberg::ContentFile& file) {
            const auto is_it = [&](const std::string& path) {
                return file.path == join_path(root_, path) || file.path == path;
            };
            return std::ranges::any_of(removed, is_it) ? 2 : 0;
        };
        for (const iceberg::Manifest& manifest : iceberg::read_manifests(fs_, base, parent)) {
            Files files;
            if (!removed.empty()) {
                iceberg::for_each_file(fs_, base, {&manifest, 1},
                                       [&](iceberg::ContentFile&& file) { files.push_back(std::move(file)); });
            }
            if (std::ranges::any_of(files, status_of)) {
                manifests.push_back(write_manifest(base, files, id, status_of));
            } else if (manifest.files.live() != 0) {
                manifests.push_back(manifest);
            }
        }
    }

    Fs fs_;
    std::function<Time()> now_;
    std::string root_;
    AvroFileOptions avro_;
};

}  // namespace dredge::testing
