#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/recovery.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/lake/detail/sweep/cached_tables.hpp>
#include <dredge/lake/detail/sweep/read_needs.hpp>
#include <dredge/lake/jobs.hpp>
#include <dredge/table/detail/claims.hpp>
#include <dredge/table/detail/ownership.hpp>
#include <dredge/table/surroundings.hpp>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// The tables that some jobs work on, and all the others in their sight.
class LakeView {
public:
    /// Takes a table and the lake's root. A policy may keep a table's versions for longer than the table says, and so
    /// add to its needs.
    using LeastRetention = std::function<Duration(const Table&, std::string_view)>;

    explicit LakeView(std::span<const Table> subjects, LeastRetention least_retention = {})
        : least_retention_(std::move(least_retention)) {
        std::set<const Sight*> merged;
        for (const Table& subject : subjects) {
            if (subject.sight && merged.insert(subject.sight.get()).second) {
                add(*subject.sight);
            }
        }
        for (const Table& subject : subjects) {
            positions_.push_back(position_of(subject));
            if (Table& known = sight_.tables[positions_.back()];
                subject.open && known.in_catalog == subject.in_catalog) {
                known.open = subject.open;
                known.first_look = subject.first_look;
            }
        }
        std::vector<std::string> roots;
        std::ranges::transform(sight_.tables, std::back_inserter(roots), root_of);
        roots_ = KnownRoots(std::move(roots));
    }

    /// For plans alone: the tables that are no subjects are taken as they were found, too.
    [[nodiscard]] static LakeView of_plans(const CachedTables& cached, LeastRetention least_retention) {
        LakeView view(cached.tables, std::move(least_retention));
        std::ranges::transform(view.sight_.tables, view.sight_.tables.begin(), for_planning);
        return view;
    }

    [[nodiscard]] const Sight& sight() const { return sight_; }

    /// Where in `sight().tables` a subject is.
    [[nodiscard]] std::size_t position(std::size_t subject) const { return positions_[subject]; }

    [[nodiscard]] NeedsCollector collector_for(std::size_t position) const {
        const Table& table = sight_.tables[position];
        const std::string place = table.path.empty() ? "" : " at " + in_quotes(table.path);
        return {roots_, root_of(table),
                table.in_catalog ? "the table " + in_quotes(table.name) + place : root_named(table.format, table.path)};
    }

    /// `table` is the one at `position`. `earlier` may be null.
    [[nodiscard]] Needs needs_of(const OpenTable& table, std::size_t position, const Needs* earlier, Time now) const {
        const Duration least = least_retention_ ? least_retention_(table.entry(), sight_.root) : Duration{};
        return read_needs(table, collector_for(position), earlier, {now, least});
    }

    /// Reads the tables whose needs are not `known` yet, by position. Of those in `earlier`, which
    /// may be null, it reads only the ones that have changed.
    [[nodiscard]] std::shared_ptr<const Claims> read_claims(std::vector<std::optional<Needs>> known,
                                                            const Claims* earlier, Time now,
                                                            std::size_t threads) const {
        const std::size_t count = sight_.tables.size();
        known.resize(count);
        if (positions_.size() == 1) {
            known[positions_[0]] = Needs{};  // No other table's job will ask.
        }
        std::map<std::string_view, const Needs*> by_table;
        for (const Needs& needs : earlier != nullptr ? std::span(earlier->tables()) : std::span<const Needs>{}) {
            by_table[needs.table] = &needs;
        }
        std::vector<Needs> all(count);
        for_each_by_weight(sight_.tables, threads, [&](std::size_t i) {
            if (known[i]) {
                all[i] = std::move(*known[i]);
                return;
            }
            const auto before = by_table.find(collector_for(i).finish().table);
            all[i] = needs_of(OpenTable(sight_.tables[i], threads), i,
                              before == by_table.end() ? nullptr : before->second, now);
        });
        return std::make_shared<Claims>(std::move(all));
    }

    /// Without `claims`, they only say where a job may delete.
    [[nodiscard]] Surroundings surroundings(std::size_t subject, const JobTraits& job,
                                            const std::shared_ptr<const Claims>& claims) const {
        Surroundings result{.places = sight_.places};
        const std::size_t self = positions_[subject];
        if (!claims || (claims->empty() && sight_.unlisted.empty())) {
            return result;
        }
        result.reason_to_keep =
            [claims, self, root = root_of(sight_.tables[self]),
             doubt = job.deletes_only_named_files ? "" : doubt_outside(*claims, self)](std::string_view path) {
                const bool is_inside = stays_inside(path);
                const std::string reason = claims->why_kept(is_inside ? join_path(root, path) : path, self);
                return reason.empty() && !is_inside ? doubt : reason;
            };
        return result;
    }

    /// Brings back, or lists as lost, each file of the receipt that another table has come to need.
    void recover(std::size_t subject, const Claims& claims, const AnyFs& fs, Receipt& receipt) const {
        const std::size_t self = positions_[subject];
        const std::string root = root_of(sight_.tables[self]);
        Recovery(fs, receipt).run([&](const std::string& path) {
            return !claims.why_needed(stays_inside(path) ? join_path(root, path) : path, self).empty();
        });
    }

    /// Empty for a table that was read.
    static std::string notice_of(const Needs& needs) {
        return needs.problem.empty() ? ""
                                     : "The needs of " + needs.table + " are unknown (" + needs.problem +
                                           "). Its folder and the places that it is known to use are left alone.";
    }

private:
    static std::string root_of(const Table& table) { return normal_location(table.path); }

    void add(const Sight& more) {
        sight_.root = sight_.tables.empty() ? more.root : "";
        sight_.fs = sight_.tables.empty() ? more.fs : std::nullopt;
        std::ranges::copy(more.places, std::back_inserter(sight_.places));
        std::ranges::copy(more.unlisted, std::back_inserter(sight_.unlisted));
        for (const Table& table : more.tables) {
            position_of(table);
        }
    }

    /// Adds the table if it is new. Two names in a catalog are two tables, even in one folder.
    std::size_t position_of(const Table& table) {
        std::vector<std::size_t>& at_root = by_root_[root_of(table)];
        for (const std::size_t position : at_root) {
            const Table& known = sight_.tables[position];
            if (known.format == table.format && (!known.in_catalog || (table.in_catalog && known.name == table.name))) {
                return position;
            }
        }
        at_root.push_back(sight_.tables.size());
        sight_.tables.push_back(table);
        return at_root.back();
    }

    /// Outside a table's folder, a file that nothing in sight names may belong to what is not in sight.
    [[nodiscard]] std::string doubt_outside(const Claims& claims, std::size_t self) const {
        if (const Needs* unknown = claims.any_unreadable(self)) {
            return "in a folder that may be shared with " + unknown->table + ", which cannot be read";
        }
        return sight_.unlisted.empty() ? ""
                                       : "in a folder that may be shared with a table that could not be searched for";
    }

    LeastRetention least_retention_;
    Sight sight_;
    std::map<std::string, std::vector<std::size_t>> by_root_;
    std::vector<std::size_t> positions_;
    KnownRoots roots_{{}};
};

}  // namespace dredge::lake::detail
