#pragma once

#include <dredge/merge/detail/typed/folded_changes.hpp>

#include <cstddef>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace dredge::detail::merging {

/// Whether `Range` is sure to give the same `Record`s twice, which a filter is not.
template <class Range, class Record>
concept HoldsRecords =
    std::ranges::random_access_range<Range> && std::is_reference_v<std::ranges::range_reference_t<Range>> &&
    std::same_as<std::remove_cvref_t<std::ranges::range_reference_t<Range>>, Record>;

/// The result of merging a base of `Stored` records with folded `Change`s.
template <class Policy, class Stored, class Change, class Settings, bool CanCopyChanges>
class AppliedChanges {
public:
    using Result = Joined<Stored, Change, MarkerFields<Policy>>;

    AppliedChanges(const Settings& settings, bool filters_base) : settings_(settings), filters_base_(filters_base) {}

    template <class Base>
    std::vector<Result> run(Base&& base, auto& changes) && {
        if constexpr (!HoldsRecords<Base, Stored>) {
            std::vector<Stored> held;
            for (auto&& stored : base) {
                held.emplace_back(give<GivesItems<Base>>(stored));
            }
            return std::move(*this).run(std::move(held), changes);
        } else {
            // A change is moved only at its last meeting, in case the base repeats a key.
            std::vector<std::size_t> positions;
            std::vector<std::size_t> meetings(changes.size());
            for (const Stored& stored : base) {
                if (const std::size_t position = positions.emplace_back(changes.find(stored));
                    position != no_position) {
                    ++meetings[position];
                }
            }
            std::vector<std::size_t> meetings_left = meetings;
            result_.reserve(positions.size() + static_cast<std::size_t>(std::ranges::count(meetings, 0U)));
            auto position = positions.begin();
            for (auto&& stored : base) {
                const std::size_t met = *position++;
                if (met == no_position) {
                    add_untouched(give<GivesItems<Base>>(stored));
                } else if (!changes.is_erased(met)) {
                    add_merged(give<GivesItems<Base>>(stored), changes[met], --meetings_left[met] == 0);
                }
            }
            for (std::size_t i = 0; i < changes.size(); ++i) {
                if (meetings[i] == 0 && !changes.is_erased(i) && !Merger<Policy>::is_delete(changes[i])) {
                    add(std::move(changes[i]), true);
                }
            }
            return std::move(result_);
        }
    }

private:
    template <class Record>
    void add(Record&& record, bool is_filtered) {
        if constexpr (!std::same_as<std::remove_cvref_t<Record>, Result>) {
            using Lone = Pair<Policy, United<Stored, Change>, Given<Record>, Given<Record>, Settings>;
            add(*Lone::template alone<Result, true, Given<Record>>(record), is_filtered);
        } else if (!is_filtered || Merger<Policy>::should_flush(record, settings_)) {
            result_.push_back(std::forward<Record>(record));
        }
    }

    template <class Record>
    void add_untouched(Record&& stored) {
        if (!Merger<Policy>::is_delete(stored)) {
            add(std::forward<Record>(stored), filters_base_);
        }
    }

    template <class Record>
    void add_merged(Record&& stored, Change& change, bool is_last_meeting) {
        const auto add_if_live = [&](std::optional<Result>&& merged) {
            if (merged && !Merger<Policy>::is_delete(*merged)) {
                add(std::move(*merged), true);
            }
        };
        if (is_last_meeting) {
            add_if_live(Merger<Policy>::merge(std::forward<Record>(stored), std::move(change), settings_));
        } else if constexpr (CanCopyChanges) {
            add_if_live(Merger<Policy>::merge(std::forward<Record>(stored), Change(change), settings_));
        } else {
            fail(ErrorKind::invalid_argument, "the base repeats a key, whose change cannot be copied to both rows");
        }
    }

    const Settings& settings_;
    bool filters_base_;
    std::vector<Result> result_;
};

}  // namespace dredge::detail::merging
