#pragma once

#include <dredge/core/version.hpp>
#include <dredge/iceberg/detail/manifests/partition_reader.hpp>
#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/metadata.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <string>

namespace dredge::iceberg::detail {

/// Whether a key of a summary tells of its own commit alone. Writers keep their state under the others, and some look
/// for it only in the head.
inline bool is_about_its_commit(std::string_view key) {
    constexpr std::array<std::string_view, 17> own{"operation",
                                                   "changed-partition-count",
                                                   "partition-summaries-included",
                                                   "entries-processed",
                                                   "deleted-duplicate-files",
                                                   "replace-partitions",
                                                   "wap.id",
                                                   "published-wap-id",
                                                   "source-snapshot-id",
                                                   "engine-name",
                                                   "engine-version",
                                                   "iceberg-version",
                                                   "app-id",
                                                   "app-name",
                                                   "spark.app.id",
                                                   "trino_query_id",
                                                   "trino_user"};
    constexpr std::array<std::string_view, 12> counted_things{"data-files",
                                                              "delete-files",
                                                              "records",
                                                              "files-size",
                                                              "position-deletes",
                                                              "equality-deletes",
                                                              "position-delete-files",
                                                              "equality-delete-files",
                                                              "dvs",
                                                              "created",
                                                              "kept",
                                                              "replaced"};
    std::string_view thing = key;
    const bool is_count = std::ranges::any_of(std::array{"added-", "deleted-", "removed-", "total-", "manifests-"},
                                              [&](std::string_view verb) { return take_prefix(thing, verb); });
    return (is_count && std::ranges::count(counted_things, thing) != 0) || key.starts_with("partitions.") ||
           std::ranges::count(own, key) != 0;
}

/// What a `replace` adds and removes.
class Changes {
public:
    void add(const ContentFile& file) { count(file, "added-", "added-"); }
    void remove(const ContentFile& file) { count(file, "deleted-", "removed-"); }
    void state(const std::string& key, std::int64_t figure) { stated_[key] = std::to_string(figure); }

    /// `manifests` are those of the new snapshot.
    [[nodiscard]] Properties summary_after(const Snapshot& parent, std::span<const Manifest> manifests) const {
        Properties summary = parent.summary;
        std::erase_if(summary, [](const auto& entry) { return is_about_its_commit(entry.first); });
        summary.insert({{"operation", "replace"},
                        {"engine-name", "dredge"},
                        {"engine-version", std::string(library_version)},
                        {"changed-partition-count", std::to_string(partitions_.size())}});
        summary.insert(stated_.begin(), stated_.end());
        for (const auto& [key, figure] : counts_) {
            if (figure != 0) {
                summary[key] = std::to_string(figure);
            }
        }
        for (const std::string thing :
             {"records", "files-size", "data-files", "delete-files", "position-deletes", "equality-deletes"}) {
            if (const auto total = total_after(parent, thing, manifests); total >= 0) {
                summary["total-" + thing] = std::to_string(*total);
            }
        }
        return summary;
    }

private:
    /// Data and the rest have their own verbs for going.
    void count(const ContentFile& file, const std::string& data_verb, const std::string& verb) {
        const auto raise = [&](const std::string& key, std::int64_t by) {
            counts_[key] = wrapping_add(counts_[key], by);
        };
        raise(verb + "files-size", file.content_bytes.value_or(file.bytes));
        if (file.content == Content::data) {
            raise(data_verb + "data-files", 1);
            raise(data_verb + "records", file.records);
        } else {
            const std::string kind = file.content == Content::equality_deletes ? "equality" : "position";
            raise(verb + "delete-files", 1);
            raise(verb + (file.content == Content::deletion_vector ? "dvs" : kind + "-delete-files"), 1);
            raise(verb + kind + "-deletes", file.records);
        }
        partitions_.insert(partition_key_of(file));
    }

    [[nodiscard]] std::int64_t figure(const std::string& key) const {
        const auto found = counts_.find(key);
        return found == counts_.end() ? 0 : found->second;
    }

    /// A list is checked against its totals of files, so those come from the list, even if the parent's were wrong.
    [[nodiscard]] std::optional<std::int64_t> total_after(const Snapshot& parent, const std::string& thing,
                                                          std::span<const Manifest> manifests) const {
        const auto before = parent.figure("total-" + thing);
        if (!before) {
            return std::nullopt;
        }
        std::int64_t total = 0;
        if (thing.ends_with("-files")) {
            for (const Manifest& manifest : manifests) {
                const bool is_counted = manifest.holds_deletes == (thing == "delete-files");
                total = wrapping_add(total, is_counted ? manifest.files.live().value_or(0) : 0);
            }
            return total;
        }
        const std::int64_t gone = wrapping_add(figure("deleted-" + thing), figure("removed-" + thing));
        const bool overflows = __builtin_sub_overflow(wrapping_add(*before, figure("added-" + thing)), gone, &total);
        return overflows ? std::nullopt : std::optional(total);
    }

    std::map<std::string, std::int64_t> counts_;
    Properties stated_;
    std::set<std::string> partitions_;
};

}  // namespace dredge::iceberg::detail
