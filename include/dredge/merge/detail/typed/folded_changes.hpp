#pragma once

#include <dredge/merge/detail/typed/key_table.hpp>
#include <dredge/merge/key.hpp>
#include <dredge/merge/merger.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace dredge::detail::merging {

/// Whether a merged record is sure to have the key of the two that made it.
template <class Policy, class Row, class Settings, FieldName... Keys>
concept KeepsKeys =
    !MergesStructs<Policy> && (!Combines<Policy, Row, Row, Settings> ||
                               (PicksOwnFields<Policy> && (PicksField<Policy, Row, Settings, Keys> && ...)));

/// A view of text may not outlive the record that it came from.
template <class T>
struct Lasting : std::conditional<Text<T>, std::string, T> {};
template <class T>
struct Lasting<std::optional<T>> : std::type_identity<std::optional<typename Lasting<T>::type>> {};
template <class... Parts>
struct Lasting<std::tuple<Parts...>>
    : std::type_identity<std::tuple<typename Lasting<std::remove_cvref_t<Parts>>::type...>> {};

/// One record for each key, in order of arrival, into which that key's changes have been folded.
template <class Policy, class Record, class Settings, FieldName... Keys>
class FoldedChanges {
    using Key = decltype(key_of<Keys...>(std::declval<const Record&>()));
    using KeyCopy = typename Lasting<std::remove_cvref_t<Key>>::type;
    static constexpr bool copies_keys = !KeepsKeys<Policy, StructRow<Policy, Record>, Settings, Keys...>;
    static constexpr bool may_erase = MayErase<Policy, Record, Settings>;

public:
    template <class Changes>
    FoldedChanges(Changes&& changes, const Settings& settings) : settings_(settings) {
        if constexpr (std::ranges::sized_range<Changes>) {
            // All changes may be of one key, so the room taken on trust is small.
            constexpr std::size_t trusted_bytes = std::size_t{64} << 10U;
            records_.reserve(std::min<std::size_t>(std::ranges::size(changes), trusted_bytes / sizeof(Record)));
        }
        for (auto&& change : changes) {
            if constexpr (std::same_as<std::remove_cvref_t<decltype(change)>, Record>) {
                add(give<GivesItems<Changes>>(change));
            } else {
                add(Record(std::forward<decltype(change)>(change)));
            }
        }
    }
    FoldedChanges(const FoldedChanges&) = delete;
    FoldedChanges& operator=(const FoldedChanges&) = delete;
    ~FoldedChanges() = default;

    [[nodiscard]] std::size_t size() const { return records_.size(); }
    [[nodiscard]] Record& operator[](std::size_t position) { return records_[position]; }

    /// Where the key of `record` is, or `no_position`. No record may have been moved out yet.
    [[nodiscard]] std::size_t find(const auto& record) { return table_.find(key_of<Keys...>(record), KeyAt{this}); }

    [[nodiscard]] bool is_erased(std::size_t position) const { return may_erase && erased_[position]; }

    [[nodiscard]] bool is_output(std::size_t position) const {
        const Record& record = records_[position];
        return !is_erased(position) && !Merger<Policy>::is_delete(record) &&
               Merger<Policy>::should_flush(record, settings_);
    }

    [[nodiscard]] std::vector<Record> output() && {
        std::size_t kept = 0;
        while (kept < size() && is_output(kept)) {
            ++kept;
        }
        for (std::size_t position = kept + 1; position < size(); ++position) {
            if (is_output(position)) {
                records_[kept++] = std::move(records_[position]);
            }
        }
        records_.erase(records_.begin() + static_cast<std::ptrdiff_t>(kept), records_.end());
        return std::move(records_);
    }

private:
    struct KeyAt {
        const FoldedChanges* folded;

        decltype(auto) operator()(std::size_t position) const {
            if constexpr (copies_keys) {
                return folded->keys_[position];
            } else {
                return key_of<Keys...>(folded->records_[position]);
            }
        }
    };

    template <class Change>
    [[gnu::always_inline]] void add(Change&& change) {
        const std::size_t position = table_.find_or_add(key_of<Keys...>(change), KeyAt{this}, [&] {
            if constexpr (copies_keys) {
                keys_.emplace_back(key_of<Keys...>(change));
            }
            if constexpr (may_erase) {
                erased_.push_back(false);
            }
            records_.push_back(std::forward<Change>(change));
        });
        if (position == no_position) {
            return;
        }
        if constexpr (!may_erase) {
            Merger<Policy>::merge_into(records_[position], std::forward<Change>(change), settings_);
        } else if (erased_[position]) {
            records_[position] = std::forward<Change>(change);
            erased_[position] = false;
        } else {
            erased_[position] = Merger<Policy>::merge_into(records_[position], std::forward<Change>(change),
                                                           settings_) == KeyState::erased;
        }
    }

    const Settings& settings_;
    std::vector<Record> records_;
    std::vector<KeyCopy> keys_;  ///< Only if `copies_keys`.
    std::vector<bool> erased_;   ///< Only if `may_erase`.
    KeyTable<Key, KeyAt> table_;
};

}  // namespace dredge::detail::merging
