#pragma once

#include <dredge/core/plan.hpp>

#include <string_view>
#include <unordered_set>

namespace dredge::detail {

/// A store may have several schemes, which are not known here. Where only that differs, the table's id decides.
inline bool is_same_root(std::string_view root, std::string_view table_id, const Plan& approved) {
    Uri other = split_uri(approved.root);
    const Uri own = split_uri(root);
    if (!table_id.empty() && table_id == approved.base.table_id && !other.authority.empty()) {
        other.scheme = own.scheme;
    }
    return other == own;
}

/// Paths alone prove nothing: every Delta log has the same file names.
inline void require_approval_for(std::string_view root, std::string_view table_id, const Plan& approved) {
    if (!approved.root.empty() && !is_same_root(root, table_id, approved)) {
        throw Error(ErrorKind::refused, root, "the approved plan is for another table, " + in_quotes(approved.root));
    }
    if (!approved.base.table_id.empty() && !table_id.empty() && approved.base.table_id != table_id) {
        throw Error(ErrorKind::refused, root,
                    "the approved plan is for an earlier table at this path, with the id " +
                        in_quotes(approved.base.table_id) + "; make a new plan");
    }
}

/// The views last as long as the plan's stages do.
inline std::unordered_set<std::string_view> paths_in(const Plan& plan) {
    std::unordered_set<std::string_view> paths;
    for (const Stage& stage : plan.stages) {
        for (const PlannedFile& file : stage) {
            paths.insert(file.path);
        }
    }
    return paths;
}

inline void keep_only_approved(Plan& plan, const Plan& approved) {
    require_approval_for(plan.root, plan.base.table_id, approved);
    const std::unordered_set<std::string_view> paths = paths_in(approved);
    const auto is_approved = [&](std::string_view path) {
        return paths.contains(path) || approved.condensed.contains(path);
    };
    if (!plan.prerequisite.empty() && !is_approved(plan.prerequisite)) {
        hold_back(plan, [&](std::string_view /*path*/) -> Reason {
            return {"not_approved"_code, plan.prerequisite + " must go first, and is not in the approved plan"};
        });
        plan.versions_lost.clear();
    }
    hold_back(plan, [&](std::string_view path) { return is_approved(path) ? Reason{} : unapproved_reason(); });
}

}  // namespace dredge::detail
