#pragma once

#include <dredge/iceberg/metadata.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace dredge::iceberg {

/// The table is still the one with this id.
struct RequireUuid {
    std::string uuid{};
};

/// The branch or tag is at this snapshot, or without one does not exist.
struct RequireRef {
    std::string name{};
    std::optional<std::int64_t> snapshot_id{};
};

struct RequireCurrentSchema {
    std::int32_t id = 0;
};

struct RequireDefaultSpec {
    std::int32_t id = 0;
};

using Requirement = std::variant<RequireUuid, RequireRef, RequireCurrentSchema, RequireDefaultSpec>;

/// Its id must be new, and its sequence number and first row id still free. It is on no branch until a `SetRef`.
struct AddSnapshot {
    Snapshot snapshot{};
    /// From format version 3.
    std::optional<std::int64_t> first_row_id{};
    std::int64_t added_rows = 0;
};

struct SetRef {
    std::string name{};
    Ref ref{};
};

struct RemoveRef {
    std::string name{};
};

/// No ref may remain on them.
struct RemoveSnapshots {
    std::vector<std::int64_t> ids{};
};

struct RemoveStatistics {
    std::int64_t snapshot_id = 0;
    bool of_partitions = false;
};

/// Neither the default spec nor the current schema may be among them.
struct RemoveUnused {
    std::vector<std::int32_t> specs{};
    std::vector<std::int32_t> schemas{};

    [[nodiscard]] bool empty() const { return specs.empty() && schemas.empty(); }
};

/// Copies snapshots and refs from the JSON of an earlier metadata file. Only a catalog that `writes_metadata` gets one.
struct Reinstate {
    std::string earlier_metadata{};
    std::vector<std::int64_t> snapshot_ids{};
    std::vector<std::string> refs{};
};

using Update = std::variant<AddSnapshot, SetRef, RemoveRef, RemoveSnapshots, RemoveStatistics, RemoveUnused, Reinstate>;

/// A change to a table. If every requirement holds, all the updates apply, in order; otherwise none does.
struct Commit {
    std::vector<Requirement> requirements{};
    std::vector<Update> updates{};
    Time time{};  ///< When it is made.
};

/// A change that only removes. The snapshots' statistics entries go with them.
struct Expiry {
    std::vector<std::int64_t> snapshot_ids{};
    std::vector<std::string> refs{};
    Time time{};  ///< When it is made.

    [[nodiscard]] bool empty() const { return snapshot_ids.empty() && refs.empty(); }
};

/// That the table is the same one, and that no ref of `base` has moved.
[[nodiscard]] std::vector<Requirement> unchanged_since(const Metadata& base);

/// Java requires no refs of an expiry. Requiring all of them makes a rollback or a moved tag a conflict.
[[nodiscard]] Commit to_commit(const Expiry& expiry, const Metadata& base);

/// Nothing unless the commit's updates are just those of an expiry.
[[nodiscard]] std::optional<Expiry> to_expiry(const Commit& commit, const Metadata& base);

/// Says which requirement `metadata` does not meet; empty if it meets them all.
[[nodiscard]] std::string unmet_requirement(const Commit& commit, const Metadata& metadata);

/// Whether a later state shows the commit. A snapshot that it adds is proof enough, whatever came after.
[[nodiscard]] bool has_landed(const Commit& commit, const Metadata& now);

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/commit.hpp>
#endif
