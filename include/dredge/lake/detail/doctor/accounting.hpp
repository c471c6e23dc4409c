#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/health.hpp>
#include <dredge/lake/history/types.hpp>
#include <dredge/lake/table.hpp>
#include <dredge/table/detail/file_kinds.hpp>
#include <dredge/table/detail/leftovers.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <algorithm>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

namespace dredge::lake::detail {

/// The part that a file is in, and for `held` what keeps it.
struct Use {
    BytePart part = BytePart::held;
    Reason reason{};
};

inline void enter(ByteAccount& account, const Use& use, std::uint64_t bytes) {
    account.of(use.part) += bytes;
    if (use.part == BytePart::held) {
        hold(account.held, use.reason, bytes);
    }
}

inline void add_account(ByteAccount& sum, const ByteAccount& more) {
    for (const BytePart part : all_byte_parts) {
        sum.of(part) += more.of(part);
    }
    hold_each(sum.held, more.held);
}

inline void sort_held(ByteAccount& account) { std::ranges::stable_sort(account.held, std::greater{}, &Held::bytes); }

/// The folders of all the tables in sight.
using TableRoots = std::set<std::string, std::less<>>;

/// Calls `visit(path, bytes)`, one at a time, for each file under `folder` that lies in no table further down.
/// `error` gets the first failure to list a folder.
inline void for_each_own_file(const TreeListing& listing, const TableRoots& roots,
                              const std::function<void(const std::string&, std::uint64_t)>& visit,
                              std::optional<Error>& error) {
    std::mutex mutex;
    walk_folders(listing.pace(), [&](const std::string& folder) {
        std::vector<FileInfo> entries;
        std::optional<Error> own_error;
        contain(own_error, folder, [&] { entries = list_folder(listing.fs(), join_path(listing.root(), folder)); });
        std::vector<std::string> folders;
        const std::scoped_lock lock(mutex);
        error = error ? error : own_error;
        for (const FileInfo& entry : entries) {
            const std::string path = join_path(folder, entry.name);
            if (entry.kind == FileKind::file) {
                visit(path, entry.bytes);
            } else if (entry.kind == FileKind::folder &&
                       !roots.contains(normal_location(join_path(listing.root(), path)))) {
                folders.push_back(entry.name);
            }
        }
        return folders;
    });
}

/// Tells the use of each file of one table, from its inventory and its plan.
class TableUses {
public:
    TableUses(const TablePlan& plan, const Inventory& inventory) : plan_(&plan), is_known_(!inventory.error) {
        // Each of these overrules those before it.
        for (const std::string& path : inventory.history_paths) {
            named_[path] = {BytePart::history};
        }
        for (const JobPlan& job : plan.jobs) {
            for (const Held& held : job.plan.held) {
                const bool is_retained = held.code == "within_retention"_code || held.code == "kept_by_count"_code;
                for (const HeldFile& file : held.named) {
                    named_[file.path] =
                        is_retained ? Use{BytePart::history} : Use{BytePart::held, {held.code, held.reason}};
                }
            }
        }
        for (const std::string& path : inventory.live_paths) {
            named_[path] = {BytePart::live};
        }
        for (const std::span<const PlannedFile> files : plan.files()) {
            for (const PlannedFile& file : files) {
                named_[file.path] = {BytePart::reclaimable};
            }
        }
    }

    /// For a path relative to the table.
    [[nodiscard]] Use of(const std::string& path) const {
        auto found = named_.find(path);
        if (found != named_.end() && found->second.part == BytePart::reclaimable) {
            return found->second;
        }
        if (is_under(path, trash_folder)) {
            return {BytePart::trash};
        }
        if (is_under(path, log_folder()) || is_under(path, history_folder)) {
            return {BytePart::metadata};
        }
        const auto owner = found != named_.end() ? found : named_.find(without_companion(path));
        const bool is_named = owner != named_.end() && owner->second.part != BytePart::reclaimable;
        if (!leftover_root(path).empty() && !(is_named && owner->second.part != BytePart::held)) {
            return {BytePart::leftovers};
        }
        if (plan_->format == RootKind::hudi &&
            base_name(without_companion(path)).starts_with(".hoodie_partition_metadata")) {
            return {BytePart::metadata};
        }
        return is_named ? owner->second : Use{BytePart::held, why_unplanned()};
    }

    /// Calls `visit(path, use)` for each file outside the table's folder, with its whole path.
    template <class Visit>
    void for_each_outside(Visit visit) const {
        for (const auto& [path, use] : named_) {
            if (!stays_inside(path)) {
                visit(path, use);
            }
        }
    }

private:
    [[nodiscard]] std::string_view log_folder() const {
        if (plan_->format == RootKind::delta) {
            return delta_mark;
        }
        return plan_->format == RootKind::iceberg ? iceberg_mark : hudi_mark;
    }

    [[nodiscard]] Reason why_unplanned() const {
        if (!is_known_) {
            return {"unreadable_table"_code, "in a table that cannot be read"};
        }
        if (!plan_->skip_reason.empty() || plan_->error) {
            return {"not_swept"_code, "in no version of a table that a sweep skips or refuses"};
        }
        return {"unclaimed"_code, "in no version of their table, and no job of the sweep takes them"};
    }

    const TablePlan* plan_;
    bool is_known_;
    std::unordered_map<std::string, Use> named_;
};

/// Accounts for the tables one by one, and then for what lies between them.
class Accountant {
public:
    Accountant(const Sight& sight, std::span<const Table> examined, std::size_t threads)
        : sight_(&sight), threads_(threads) {
        for (const Table& table : sight.tables) {
            roots_.insert(normal_location(table.path));
        }
        for (std::size_t i = 0; i < examined.size(); ++i) {
            keepers_.try_emplace(normal_location(examined[i].path), i);
        }
    }

    /// On any thread. A folder that tables share is in the account of the first.
    void account_for(std::size_t position, const Table& table, const Inventory& inventory, Health& health) {
        if (table.path.empty() || keepers_.at(normal_location(table.path)) != position) {
            return;
        }
        const TableUses uses(health.plan, inventory);
        std::optional<Error> error;
        contain(error, table.path, [&] {
            const auto visit = [&](const std::string& path, std::uint64_t bytes) {
                enter(health.account, uses.of(path), bytes);
            };
            for_each_own_file(TreeListing(table.open().fs, table.path, threads_), roots_, visit, error);
        });
        health.plan.error = health.plan.error ? health.plan.error : error;
        const std::scoped_lock lock(mutex_);
        uses.for_each_outside([&](const std::string& path, const Use& use) {
            // A file that several tables name is with the one that needs it most, and among those with the first.
            const auto rank = [](const Claim& claim) {
                return std::pair(claim.use.part != BytePart::live, claim.table);
            };
            const Claim claim{position, use};
            Claim& known = outside_.try_emplace(normal_location(path), claim).first->second;
            known = rank(claim) < rank(known) ? claim : known;
        });
    }

    /// `report` is in the order of the examined tables. It gains their files that lie in no table's folder.
    ByteAccount finish(std::span<Health> report, std::vector<std::string>& notices) const {
        const std::string root = normal_location(sight_->root);
        ByteAccount all;
        std::optional<Error> error;
        if (sight_->fs && !roots_.contains(root)) {
            const auto visit = [&](const std::string& path, std::uint64_t bytes) {
                const auto claim = outside_.find(join_path(root, without_companion(path)));
                if (claim != outside_.end()) {
                    enter(report[claim->second.table].account, claim->second.use, bytes);
                } else {
                    enter(all, {use_between_tables(path)}, bytes);
                }
            };
            for_each_own_file(TreeListing(*sight_->fs, sight_->root, threads_, false), roots_, visit, error);
        }
        for (const std::string& folder : roots_) {
            if (sight_->fs && !keepers_.contains(folder) && is_at_or_under(folder, root)) {
                const auto visit = [&](const std::string& /*path*/, std::uint64_t bytes) {
                    enter(all, {BytePart::left_out}, bytes);
                };
                for_each_own_file(TreeListing(*sight_->fs, folder, threads_), roots_, visit, error);
            }
        }
        for (Health& table : report) {
            sort_held(table.account);
            if (!sight_->fs || is_at_or_under(normal_location(table.plan.path), root)) {
                add_account(all, table.account);
            }
        }
        if (error) {
            notices.push_back(std::string("The account lacks what could not be listed: ") + error->what() + ".");
        }
        sort_held(all);
        return all;
    }

private:
    struct Claim {
        std::size_t table;
        Use use;
    };

    static BytePart use_between_tables(const std::string& path) {
        if (("/" + path).find("/" + std::string(trash_folder) + "/") != std::string::npos) {
            return BytePart::trash;
        }
        return is_under(path, history_folder) ? BytePart::metadata : BytePart::outside;
    }

    const Sight* sight_;
    std::size_t threads_;
    TableRoots roots_;
    std::unordered_map<std::string, std::size_t> keepers_;  ///< The table in whose account each folder is.
    std::mutex mutex_;
    std::unordered_map<std::string, Claim> outside_;
};

}  // namespace dredge::lake::detail
