#pragma once

#include <dredge/table/detail/known_needs.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// The needs of all the tables in sight, to be asked by path. A table is known by its position, and
/// its own needs never count against its own jobs, which judge them more finely.
class Claims {
public:
    explicit Claims(std::vector<Needs> tables) : tables_(std::move(tables)) {
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            index(tables_[i].paths, i, paths_);
            index(tables_[i].names, i, names_);
            if (!tables_[i].problem.empty()) {
                unreadable_.push_back(i);
            }
        }
        std::ranges::sort(paths_);
        std::ranges::sort(names_);
    }

    [[nodiscard]] const std::vector<Needs>& tables() const { return tables_; }
    [[nodiscard]] bool empty() const { return paths_.empty() && unreadable_.empty(); }

    /// Empty unless a table other than `self` is known to need the file.
    [[nodiscard]] std::string why_needed(std::string_view path, std::size_t self) const {
        if (const Needs* other = claimant(paths_, path, self)) {
            return "needed by " + other->table;
        }
        const Needs* other = claimant(names_, base_name(path), self);
        return other == nullptr ? "" : "named like a file that " + other->table + " needs";
    }

    /// The same, but a table that cannot be read needs all that lies in its folders.
    [[nodiscard]] std::string why_kept(std::string_view path, std::size_t self) const {
        std::string reason = why_needed(path, self);
        for (const std::size_t i : unreadable_) {
            if (reason.empty() && i != self && uses_folder_above(tables_[i], path)) {
                reason = "may be needed by " + tables_[i].table + ", which cannot be read";
            }
        }
        return reason;
    }

    /// A table other than `self` that cannot be read; null if there is none.
    [[nodiscard]] const Needs* any_unreadable(std::size_t self) const {
        const auto other = std::ranges::find_if(unreadable_, [&](std::size_t i) { return i != self; });
        return other == unreadable_.end() ? nullptr : &tables_[*other];
    }

    /// Whether a table other than `self` may need anything in `folder`.
    [[nodiscard]] bool bear_on(std::string_view folder, std::size_t self) const {
        const auto bears = [&](const Needs& other) {
            const auto overlaps = [&](std::string_view used) {
                return is_at_or_under(folder, used) || is_under(used, folder);
            };
            return &other != &tables_[self] && (!other.names.empty() || std::ranges::any_of(other.folders, overlaps));
        };
        return !empty() && std::ranges::any_of(tables_, bears);
    }

private:
    using Index = std::vector<std::pair<std::uint64_t, std::size_t>>;

    static void index(std::vector<std::uint64_t>& keys, std::size_t table, Index& all) {
        std::ranges::sort(keys);
        keys.erase(std::ranges::unique(keys).begin(), keys.end());
        for (const std::uint64_t key : keys) {
            all.emplace_back(key, table);
        }
    }

    [[nodiscard]] const Needs* claimant(const Index& all, std::string_view text, std::size_t self) const {
        for (const auto& [key, table] : std::ranges::equal_range(all, path_key(text), {}, &Index::value_type::first)) {
            if (table != self) {
                return &tables_[table];
            }
        }
        return nullptr;
    }

    static bool uses_folder_above(const Needs& table, std::string_view path) {
        while (path.size() > 1) {
            path = parent_path(path);
            if (table.folders.contains(path)) {
                return true;
            }
        }
        return false;
    }

    std::vector<Needs> tables_;
    Index paths_;
    Index names_;
    std::vector<std::size_t> unreadable_;
};

}  // namespace dredge::detail
