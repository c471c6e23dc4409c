#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/iceberg/catalogs/pointer.hpp>
#include <dredge/testing/iceberg_catalog.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <string>
#include <utility>

namespace dredge::testing {

/// A `MetadataPointer` in memory, whose swaps fail where a rule says.
class MockPointer {
public:
    /// Gets the number of the swap, from 0. It may also act as a racing writer.
    using Rule = std::function<CommitFault(int)>;

    /// The same entries, under another rule.
    [[nodiscard]] MockPointer with_rule(Rule rule) const {
        MockPointer copy;
        copy.entries_ = entries_;
        copy.rule_ = std::move(rule);
        return copy;
    }

    /// Adds a table, or moves its pointer on no condition.
    void put(const std::string& name, std::string location) const {
        const std::scoped_lock lock(entries_->mutex);
        entries_->locations[name] = std::move(location);
    }

    [[nodiscard]] std::string get(const iceberg::Identifier& name) const {
        const std::scoped_lock lock(entries_->mutex);
        ++entries_->reads;
        return location_of(name);
    }

    void compare_and_swap(const iceberg::Identifier& name, const iceberg::PointerSwap& swap) const {
        const CommitFault fault = rule_ ? rule_((*swaps_)++) : CommitFault::none;
        commit_with_fault(fault, name.text(), [&] {
            const std::scoped_lock lock(entries_->mutex);
            if (location_of(name) != swap.expected) {
                throw Error(ErrorKind::conflict, name.text(), "another writer has committed");
            }
            location_of(name) = swap.next;
        });
    }

    [[nodiscard]] iceberg::CatalogListing list(std::size_t /*threads*/ = 0) const {
        const std::scoped_lock lock(entries_->mutex);
        const auto names = std::views::keys(entries_->locations);
        return {.tables = {names.begin(), names.end()}};
    }

    /// How often `get` was called, through any copy.
    [[nodiscard]] int reads() const { return entries_->reads; }

private:
    struct Entries {
        std::mutex mutex;
        std::map<std::string, std::string> locations;
        std::atomic<int> reads{0};
    };

    [[nodiscard]] std::string& location_of(const iceberg::Identifier& name) const {
        const auto found = entries_->locations.find(name.text());
        if (found == entries_->locations.end()) {
            throw Error(ErrorKind::not_found, name.text(), "there is no such table");
        }
        return found->second;
    }

    std::shared_ptr<Entries> entries_ = std::make_shared<Entries>();
    std::shared_ptr<std::atomic<int>> swaps_ = std::make_shared<std::atomic<int>>(0);
    Rule rule_;
};

/// Checks a model of `iceberg::MetadataPointer`. It points the table `name` at files that do not exist, and at the end
/// back at its own, so give it one that nothing else uses.
template <iceberg::MetadataPointer P>
[[nodiscard]] Violations check_pointer_laws(const P& pointer, const std::string& name) {
    LawChecker laws;
    const auto table = iceberg::Identifier::parse(name);
    const iceberg::Identifier absent{table.levels, table.table + "_absent"};
    const std::string first = pointer.get(table);
    const std::string odd = first + "//' OR '' = '%2F\"\\é";
    const iceberg::Metadata metadata;
    const auto is_conflict = [&](const std::string& expected, const std::string& next) {
        return LawChecker::throws(ErrorKind::conflict,
                                  [&] { pointer.compare_and_swap(table, {expected, next, metadata}); });
    };

    laws.check("a table is listed under the name that finds it",
               [&] { return std::ranges::count(pointer.list(0).tables, name) == 1; });
    laws.check("a missing table is not_found, and a swap does not make it", [&] {
        dredge::detail::attempt([&] { pointer.compare_and_swap(absent, {first, odd, metadata}); });
        return LawChecker::throws(ErrorKind::not_found, [&] { return pointer.get(absent); });
    });
    laws.check("a swap from another location, however like it, is a conflict and changes nothing",
               [&] { return is_conflict(first + "/", odd) && is_conflict("%", odd) && pointer.get(table) == first; });
    laws.check("a swap stores its text exactly, for every copy", [&] {
        pointer.compare_and_swap(table, {first, odd, metadata});
        return P(pointer).get(table) == odd;
    });
    laws.check("of swaps that race, exactly one lands", [&] {
        constexpr std::size_t racers = 8;
        const std::string start = pointer.get(table);
        std::atomic<int> winners{0};
        std::atomic<std::size_t> winner{0};
        dredge::detail::parallel_waits(racers, 0, [&](std::size_t i) {
            dredge::detail::attempt([&] {
                pointer.compare_and_swap(table, {start, first + std::to_string(i), metadata});
                ++winners;
                winner = i;
            });
        });
        return winners == 1 && pointer.get(table) == first + std::to_string(winner);
    });
    laws.check("a pointer can go back", [&] {
        pointer.compare_and_swap(table, {pointer.get(table), first, metadata});
        return pointer.get(table) == first;
    });
    return std::move(laws).violations();
}

}  // namespace dredge::testing
