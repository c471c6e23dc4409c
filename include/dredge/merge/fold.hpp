#pragma once

#include <dredge/merge/merger.hpp>

#include <array>
#include <map>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

namespace dredge {

/// Applies `changes`, oldest first, to `base`, whose keys are taken to be unique.
///
/// The order is Hudi's: each key's changes fold left to right, and the base record is merged last.
/// A delete stays in the fold to the end, so that an older record cannot come back. The result has
/// the base's order, then new keys in order of arrival.
template <FieldName... Keys, class Policy, std::ranges::input_range Base, std::ranges::input_range Changes,
          class Settings = NoSettings>
    requires(sizeof...(Keys) > 0)
[[nodiscard]] auto apply_changes(Merger<Policy> merger, Base&& base, Changes&& changes, const Settings& settings = {}) {
    using Record = std::ranges::range_value_t<Changes>;
    using Key = std::tuple<detail::merging::MemberType<Record, Keys>...>;
    struct Folded {
        std::optional<Record> record;  ///< Empty once a record's own function has deleted the key.
        bool is_in_base = false;
    };

    std::vector<Folded> folded;
    std::map<Key, std::size_t> position;
    for (const Record& change : changes) {
        const auto [entry, is_new] = position.try_emplace(Key(get<Keys>(change)...), folded.size());
        std::optional<Record>& current = (is_new ? folded.emplace_back() : folded[entry->second]).record;
        current = current ? merger.merge_keeping_deletes(*current, change, settings) : change;
    }

    std::vector<Record> result;
    const auto flush = [&](std::optional<Record> record) {
        if (record && !merger.is_delete(*record) && merger.should_flush(*record, settings)) {
            result.push_back(std::move(*record));
        }
    };
    for (const Record& stored : base) {
        if (const auto entry = position.find(Key(get<Keys>(stored)...)); entry != position.end()) {
            Folded& change = folded[entry->second];
            change.is_in_base = true;
            flush(change.record ? merger.merge(stored, *change.record, settings) : std::nullopt);
        } else if (!merger.is_delete(stored)) {
            result.push_back(stored);
        }
    }
    for (Folded& change : folded) {
        if (!change.is_in_base) {
            flush(std::move(change.record));
        }
    }
    return result;
}

/// The live record of each key in `versions`, which come oldest first.
template <FieldName... Keys, class Policy, std::ranges::input_range Versions, class Settings = NoSettings>
[[nodiscard]] auto fold_by_key(Merger<Policy> merger, Versions&& versions, const Settings& settings = {}) {
    const std::array<std::ranges::range_value_t<Versions>, 0> no_base{};
    return apply_changes<Keys...>(merger, no_base, std::forward<Versions>(versions), settings);
}

}  // namespace dredge
