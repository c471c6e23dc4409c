#pragma once

#include <dredge/merge/detail/struct_row.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// Hudi's `HoodieRecordMerger`, resolved at compile time. It holds no state.
///
/// `older` is the earlier in commit order, whatever its event time. `settings` is any value, and
/// reaches those of the policy's functions that take it.
template <MergePolicy Policy>
class Merger {
public:
    /// Merges two whole records. An empty result deletes the key.
    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr std::optional<Record> merge(const Record& older, const Record& newer,
                                                               const Settings& settings = {}) {
        return merge_whole<false>(older, newer, settings);
    }

    /// Like `merge`, but a delete that wins is returned, so that it can go on to beat older records.
    /// The result is empty only where a record's own function gave nothing.
    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr std::optional<Record> merge_keeping_deletes(const Record& older, const Record& newer,
                                                                               const Settings& settings = {}) {
        return merge_whole<true>(older, newer, settings);
    }

    /// Merges structs that each hold some of `Reader`'s fields: the winner's, and the rest from the
    /// loser. The result has the fields of either, in the reader's order, and is a `Reader` if that is
    /// all of them. A delete lends nothing: where the winner lacks its fields, they are blank.
    template <HanaRecord Reader, HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr auto partial_merge(const Older& older, const Newer& newer,
                                                      const Settings& settings = {}) {
        using namespace detail::merging;
        require_fits<Reader, Older>(FieldsOf<Older>{});
        require_fits<Reader, Newer>(FieldsOf<Newer>{});
        return merge_parts<Reader, Narrowed<Reader, Older, Newer>>(older, newer, settings);
    }

    /// The same, where the fields that are present are known only at run time.
    template <class Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr std::optional<Partial<Record>> partial_merge(const Partial<Record>& older,
                                                                                const Partial<Record>& newer,
                                                                                const Settings& settings = {}) {
        return merge_parts<Record, Partial<Record>>(older, newer, settings);
    }

    /// A list in which every field of both records survives. By default it holds one record, with the
    /// fields of `older` and then the others of `newer`, or none if the key is deleted.
    template <HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr auto full_outer_merge(const Older& older, const Newer& newer,
                                                         const Settings& settings = {}) {
        if constexpr (requires { typename Policy::KeepsBoth; }) {
            return Policy::full_outer_merge(older, newer, is_delete(newer));
        } else if constexpr (std::same_as<Older, Newer>) {
            return list_of(merge(older, newer, settings));
        } else {
            return list_of(partial_merge<detail::merging::United<Older, Newer>>(older, newer, settings));
        }
    }

    /// Asked of a live merged record just before it is written. False counts as a delete.
    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr bool should_flush(const Record& record, const Settings& settings = {}) {
        return detail::merging::should_flush<Policy>(row_of<Record>(record, record), settings);
    }

    template <HanaRecord Record>
    [[nodiscard]] static constexpr bool is_delete(const Record& record) {
        return row_of<Record>(record, record).is_delete();
    }

    /// What a projection must keep: `key_fields`, or `_hoodie_record_key` without any, then the
    /// fields that the policy reads. The result points into `key_fields`.
    [[nodiscard]] static constexpr std::vector<std::string_view> mandatory_fields(
        std::span<const std::string> key_fields = {}) {
        std::vector<std::string_view> names(key_fields.begin(), key_fields.end());
        if (names.empty()) {
            names.emplace_back("_hoodie_record_key");
        }
        for (const std::string_view name : detail::merging::Reads<Policy>::names) {
            if (std::ranges::find(names, name) == names.end()) {
                names.push_back(name);
            }
        }
        return names;
    }

    [[nodiscard]] static constexpr std::string_view strategy_id() {
        if constexpr (requires { Policy::strategy_id; }) {
            return Policy::strategy_id;
        } else {
            return custom_strategy_id;
        }
    }

    [[nodiscard]] static constexpr MergeMode merge_mode() {
        if constexpr (requires { Policy::merge_mode; }) {
            return Policy::merge_mode;
        } else {
            return MergeMode::custom;
        }
    }

    /// One merger serves both kinds of record, so it is asked about a type: a struct or an `ArrowRow`.
    template <class Record>
    [[nodiscard]] static constexpr RecordType record_type() {
        if constexpr (HanaRecord<Record>) {
            return RecordType::hana_struct;
        } else {
            return Record::record_type;
        }
    }

private:
    template <class Reader, class Own, class Other>
    static constexpr auto row_of(const Own& own, const Other& other) {
        return detail::merging::StructRow<Policy, Reader, Own, Other>(own, other);
    }

    template <class Record>
    static constexpr std::vector<Record> list_of(std::optional<Record> record) {
        std::vector<Record> list;
        if (record) {
            list.push_back(std::move(*record));
        }
        return list;
    }

    template <bool KeepDeletes, class Record, class Settings>
    static constexpr std::optional<Record> merge_whole(const Record& older, const Record& newer,
                                                       const Settings& settings) {
        using namespace detail::merging;
        if constexpr (!has_fields<Record, Reads<Policy>>) {
            require_fields<Record>(Reads<Policy>{});  // Going no further keeps this the only compile error.
            return std::nullopt;
        } else if constexpr (MergesStructs<Policy>) {
            std::optional<Record> merged = Policy::merge_structs(older, newer, settings);
            if (!KeepDeletes && merged && is_delete(*merged)) {
                merged.reset();
            }
            return merged;
        } else {
            const auto older_row = row_of<Record>(older, newer);
            const auto newer_row = row_of<Record>(newer, older);
            const Verdict verdict = decide<Policy>(older_row, newer_row, settings);
            if constexpr (Combines<Policy>) {
                if (verdict == Verdict::combine) {
                    return combined<Record>(older_row, newer_row, 0, settings);
                }
            }
            const Record& winner = verdict == Verdict::older ? older : newer;
            if (!KeepDeletes && is_delete(winner)) {
                return std::nullopt;
            }
            return winner;
        }
    }

    template <class Reader, class Result, class Older, class Newer, class Settings>
    static constexpr std::optional<Result> merge_parts(const Older& older, const Newer& newer,
                                                       const Settings& settings) {
        using namespace detail::merging;
        static_assert(!MergesStructs<Policy>, "a record's own function merges only whole records");
        if constexpr (!has_fields<Reader, Reads<Policy>>) {
            require_fields<Reader>(Reads<Policy>{});
            return std::nullopt;
        } else {
            const auto older_row = row_of<Reader>(older, newer);
            const auto newer_row = row_of<Reader>(newer, older);
            const Verdict verdict = decide<Policy>(older_row, newer_row, settings);
            if (older_row.is_delete() || newer_row.is_delete()) {
                return verdict == Verdict::older ? alone<Reader, Result>(older) : alone<Reader, Result>(newer);
            }
            const std::uint64_t present = presence(older) | presence(newer);
            if constexpr (Combines<Policy>) {
                if (verdict == Verdict::combine) {
                    return combined<Result>(older_row, newer_row, present, settings);
                }
            }
            if (verdict == Verdict::older) {
                return filled<Result>(older, older_row, present);
            }
            return filled<Result>(newer, newer_row, present);
        }
    }

    template <class Record>
    static constexpr std::uint64_t presence(const Record& record) {
        if constexpr (detail::merging::is_partial<Record>) {
            return record.present;
        } else {
            return 0;
        }
    }

    template <class Reader, class Result, class Winner>
    static constexpr std::optional<Result> alone(const Winner& winner) {
        const auto row = row_of<Reader>(winner, winner);
        return row.is_delete() ? std::nullopt : filled<Result>(winner, row, presence(winner));
    }

    /// `winner`, with what it lacks read through `row`.
    template <class Result, class Winner, class Row>
    static constexpr std::optional<Result> filled(const Winner& winner, const Row& row, std::uint64_t present) {
        if constexpr (std::same_as<Winner, Result> && HanaRecord<Result>) {
            return winner;
        } else {
            return built<Result>([&](auto name) -> decltype(auto) { return row[name]; }, present);
        }
    }

    template <class Result, class OlderRow, class NewerRow, class Settings>
    static constexpr std::optional<Result> combined(const OlderRow& older, const NewerRow& newer, std::uint64_t present,
                                                    const Settings& settings) {
        const auto value_of = [&]<FieldName Name>(Field<Name> name) {
            using Member = detail::merging::MemberType<detail::merging::StructOf<Result>, Name>;
            if (older.has(name) && newer.has(name)) {
                return static_cast<Member>(detail::merging::combine<Policy>(name, older, newer, settings));
            }
            return static_cast<Member>(newer[name]);
        };
        return built<Result>(value_of, present);
    }

    template <class Result, class ValueOf>
    static constexpr std::optional<Result> built(const ValueOf& value_of, std::uint64_t present) {
        using namespace detail::merging;
        return optional_of([&] {
            if constexpr (is_partial<Result>) {
                return Result{build<StructOf<Result>>(value_of), present};
            } else {
                return build<Result>(value_of);
            }
        });
    }
};

}  // namespace dredge
