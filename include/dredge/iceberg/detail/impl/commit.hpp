#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/commit.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

namespace dredge::iceberg {

namespace detail {

inline std::string unmet(const RequireUuid& wanted, const Metadata& metadata) {
    return lower_case(wanted.uuid) == metadata.uuid ? "" : "another table has taken its place";
}

inline std::string unmet(const RequireRef& wanted, const Metadata& metadata) {
    const auto ref = metadata.refs.find(wanted.name);
    const auto head = ref == metadata.refs.end() ? std::nullopt : std::optional(ref->second.snapshot_id);
    return head == wanted.snapshot_id ? "" : "another writer has moved " + in_quotes(wanted.name);
}

inline std::string unmet(const RequireCurrentSchema& wanted, const Metadata& metadata) {
    return wanted.id == metadata.current_schema_id ? "" : "another writer has changed the schema";
}

inline std::string unmet(const RequireDefaultSpec& wanted, const Metadata& metadata) {
    return wanted.id == metadata.default_spec_id ? "" : "another writer has changed the partitioning";
}

inline bool is_shown(const RemoveUnused& update, const Metadata& now) {
    return std::ranges::none_of(update.specs, [&](std::int32_t id) { return now.spec(id) != nullptr; }) &&
           std::ranges::none_of(update.schemas, [&](std::int32_t id) { return now.schema(id) != nullptr; });
}

inline bool is_shown(const Reinstate& update, const Metadata& now) {
    return std::ranges::all_of(update.snapshot_ids, [&](std::int64_t id) { return now.snapshot(id) != nullptr; }) &&
           std::ranges::all_of(update.refs, [&](const std::string& name) { return now.refs.contains(name); });
}

inline bool is_shown(const AddSnapshot& update, const Metadata& now) {
    return now.snapshot(update.snapshot.id) != nullptr;
}

inline bool is_shown(const SetRef& update, const Metadata& now) {
    const auto found = now.refs.find(update.name);
    const auto fields = [](const Ref& ref) {
        return std::tie(ref.snapshot_id, ref.is_branch, ref.min_snapshots_to_keep, ref.max_snapshot_age,
                        ref.max_ref_age);
    };
    return found != now.refs.end() && fields(found->second) == fields(update.ref);
}

inline bool is_shown(const RemoveRef& update, const Metadata& now) { return !now.refs.contains(update.name); }

inline bool is_shown(const RemoveSnapshots& update, const Metadata& now) {
    const std::unordered_set<std::int64_t> ids(update.ids.begin(), update.ids.end());
    return std::ranges::none_of(now.snapshots, [&](const Snapshot& snapshot) { return ids.contains(snapshot.id); });
}

/// Some catalogs keep the entry of a snapshot that is gone.
inline bool is_shown(const RemoveStatistics& update, const Metadata& now) {
    const auto& files = update.of_partitions ? now.partition_statistics : now.statistics;
    return std::ranges::count(files, update.snapshot_id, &StatisticsFile::snapshot_id) == 0 ||
           now.snapshot(update.snapshot_id) == nullptr;
}

}  // namespace detail

DREDGE_INLINE std::vector<Requirement> unchanged_since(const Metadata& base) {
    std::vector<Requirement> requirements;
    if (!base.uuid.empty()) {
        requirements.emplace_back(RequireUuid{base.uuid});
    }
    for (const auto& [name, ref] : base.refs) {
        requirements.emplace_back(RequireRef{name, ref.snapshot_id});
    }
    if (!base.refs.contains("main")) {
        requirements.emplace_back(RequireRef{"main"});
    }
    return requirements;
}

DREDGE_INLINE Commit to_commit(const Expiry& expiry, const Metadata& base) {
    Commit commit{.requirements = unchanged_since(base), .time = expiry.time};
    for (const std::string& ref : expiry.refs) {
        commit.updates.emplace_back(RemoveRef{ref});
    }
    const std::unordered_set<std::int64_t> expired(expiry.snapshot_ids.begin(), expiry.snapshot_ids.end());
    for (const bool of_partitions : {false, true}) {
        for (const StatisticsFile& file : of_partitions ? base.partition_statistics : base.statistics) {
            if (expired.contains(file.snapshot_id)) {
                commit.updates.emplace_back(RemoveStatistics{file.snapshot_id, of_partitions});
            }
        }
    }
    if (!expired.empty()) {
        commit.updates.emplace_back(RemoveSnapshots{expiry.snapshot_ids});
    }
    return commit;
}

DREDGE_INLINE std::optional<Expiry> to_expiry(const Commit& commit, const Metadata& base) {
    Expiry expiry{.time = commit.time};
    for (const Update& update : commit.updates) {
        if (const auto* ref = std::get_if<RemoveRef>(&update)) {
            expiry.refs.push_back(ref->name);
        } else if (const auto* snapshots = std::get_if<RemoveSnapshots>(&update)) {
            expiry.snapshot_ids.insert(expiry.snapshot_ids.end(), snapshots->ids.begin(), snapshots->ids.end());
        } else if (!std::holds_alternative<RemoveStatistics>(update)) {
            return std::nullopt;
        }
    }
    const auto statistics_in = [](const Commit& each) {
        std::set<std::pair<std::int64_t, bool>> removed;
        for (const Update& update : each.updates) {
            if (const auto* entry = std::get_if<RemoveStatistics>(&update)) {
                removed.emplace(entry->snapshot_id, entry->of_partitions);
            }
        }
        return removed;
    };
    return statistics_in(commit) == statistics_in(to_commit(expiry, base)) ? std::optional(expiry) : std::nullopt;
}

DREDGE_INLINE std::string unmet_requirement(const Commit& commit, const Metadata& metadata) {
    for (const Requirement& requirement : commit.requirements) {
        std::string cause = std::visit([&](const auto& each) { return detail::unmet(each, metadata); }, requirement);
        if (!cause.empty()) {
            return cause;
        }
    }
    return {};
}

DREDGE_INLINE bool has_landed(const Commit& commit, const Metadata& now) {
    const auto is_shown = [&](const Update& update) {
        return std::visit([&](const auto& each) { return detail::is_shown(each, now); }, update);
    };
    const auto is_proof = [&](const Update& update) {
        return std::holds_alternative<AddSnapshot>(update) && is_shown(update);
    };
    return std::ranges::any_of(commit.updates, is_proof) || std::ranges::all_of(commit.updates, is_shown);
}

}  // namespace dredge::iceberg
