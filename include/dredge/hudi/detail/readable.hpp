#pragma once

#include <dredge/hudi/detail/table_state.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

/// Tells at which commits a table can still be read.
class Readability {
public:
    /// `state` must outlive it.
    explicit Readability(const TableState& state) : state_(&state) {
        std::set<std::string> present;
        for (const FileGroup& group : state.table.file_groups) {
            for (const FileSlice* slice : slices_of(group)) {
                for (const DataFile& file : files_of(*slice)) {
                    present.insert(file.path);
                }
                if (slice->base) {
                    bases_[{group.partition, group.id}].insert(slice->base->instant);
                }
            }
        }
        for (const auto& [path, claims] : state.history().claims) {
            const auto named = present.contains(path) ? std::nullopt : parse_file_name(path, 0);
            if (named && !named->is_log) {
                bases_[named->group].insert(named->file.instant);
            }
            const auto has_bytes = [](const Claim& claim) { return claim.bytes.length != 0; };
            if (named && (!named->is_log || std::ranges::any_of(claims, has_bytes))) {
                gone_.push_back(path);
            }
        }
    }

    /// The commits that read once `deleted` are gone too, and a clean has kept only those from `earliest` on.
    [[nodiscard]] std::set<std::string> commits(std::vector<std::string> deleted = {},
                                                std::string earliest = {}) const {
        const History& history = state_->history();
        deleted.insert(deleted.end(), gone_.begin(), gone_.end());
        earliest = std::max(earliest, history.earliest_retained);
        std::set<std::string> readable;
        for (const Action& action : state_->actions) {
            if (const std::string& time = action.instant.time;
                action.is_commit() && (time >= earliest || history.savepoints.contains(time))) {
                readable.insert(time);
            }
        }
        for (const std::string& path : deleted) {
            if (const auto named = parse_file_name(path, 0); named && !named->is_change_log) {
                const auto [from, until] = time_of_use(*named);
                readable.erase(readable.lower_bound(from), readable.lower_bound(std::max(from, until)));
            }
        }
        return readable;
    }

private:
    /// From the commit that wrote the file to the one that superseded it.
    [[nodiscard]] std::pair<std::string, std::string> time_of_use(const NamedFile& named) const {
        const History& history = state_->history();
        const auto claims = history.claims.find(named.file.path);
        const auto replaced = history.replaced.find(named.group);
        std::string until = replaced == history.replaced.end() ? "after every digit" : replaced->second.time;
        if (const auto bases = bases_.find(named.group); bases != bases_.end()) {
            const auto next =
                bases->second.upper_bound(named.is_log ? history.slice_time(named.file) : named.file.instant);
            until = next == bases->second.end() ? until : std::min(until, *next);
        }
        return {claims == history.claims.end() ? named.file.instant : claims->second.front().instant, until};
    }

    const TableState* state_;
    std::map<GroupId, std::set<std::string>> bases_;  ///< The instants of every base that there is or was.
    std::vector<std::string> gone_;
};

}  // namespace dredge::hudi::detail
