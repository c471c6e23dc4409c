#pragma once

#include <dredge/merge/detail/mixer.hpp>
#include <dredge/merge/merger.hpp>

#include <span>
#include <string_view>

namespace dredge {

/// The accessor through which a rule reads a row of Arrow data. `Reads` are the policy's named fields.
template <class Reads>
class ArrowRow {
    using ColumnName = detail::columnar::ColumnName;
    using Version = detail::columnar::Version;

public:
    using SomeName = ColumnName;
    static constexpr RecordType record_type = RecordType::arrow_row;

    ArrowRow(const detail::columnar::Layout& layout, const Version& own, const Version& other)
        : layout_(layout), own_(own), other_(other) {}

    template <class Name>
    [[nodiscard]] bool has(const Name& name) const {
        return own_.cell(locate(name).column).column != nullptr;
    }

    template <class Name>
    ArrowValue operator[](const Name& name) const {
        const ColumnName& place = locate(name);
        const detail::columnar::Cell cell = own_.cell(place.column);
        return ArrowValue(descend(cell.column != nullptr ? cell : other_.cell(place.column), place));
    }

    [[nodiscard]] bool is_delete() const { return own_.is_delete(); }

    /// Whether the row is stored, a change, or only a key to delete.
    [[nodiscard]] detail::columnar::BatchRole role() const { return own_.chunk->input().role; }

    /// The names in `MergeOptions::order_by`, each usable with `[]`.
    [[nodiscard]] std::span<const ColumnName> order_by() const { return layout_.order_by; }

private:
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the layout owns every name.
    static const ColumnName& locate(const ColumnName& name) { return name; }

    template <FieldName Name>
    [[nodiscard]] const ColumnName& locate(Field<Name> /*name*/) const {
        static_assert(detail::merging::lists<Reads, Field<Name>>, "list this field in the policy's Reads");
        constexpr std::size_t index = detail::merging::position_of(Reads::names, Name.view());
        return layout_.reads[index];
    }

    const detail::columnar::Layout& layout_;
    const Version& own_;
    const Version& other_;
};

namespace detail::columnar {

/// A policy as the engine sees it. One call for each pair of rows that meet costs less than the cache
/// miss that brought them together, and lets the engine be compiled once for all policies.
class Rule {
public:
    virtual ~Rule() = default;

    [[nodiscard]] virtual std::span<const std::string_view> reads() const = 0;
    [[nodiscard]] virtual std::span<const DeleteMarker> markers() const = 0;
    [[nodiscard]] virtual MergeMode mode() const = 0;
    /// Whether two whole rows can give a third.
    [[nodiscard]] virtual bool mixes() const = 0;
    /// Whether `should_flush` can be false.
    [[nodiscard]] virtual bool filters() const = 0;
    /// `older` is used up: its cells may be overwritten.
    [[nodiscard]] virtual Version merge(const Layout& layout, const Version& older, const Version& newer,
                                        Mixer& mixer) const = 0;
    [[nodiscard]] virtual bool should_flush(const Layout& layout, const Version& version) const = 0;
};

template <class Policy, class Settings>
class PolicyRule final : public Rule {
    using Reads = merging::Reads<Policy>;
    using Row = ArrowRow<Reads>;
    static constexpr bool combines = merging::Combines<Policy, Row, Row, Settings>;

public:
    explicit PolicyRule(Settings settings) : settings_(std::move(settings)) {}

    [[nodiscard]] std::span<const std::string_view> reads() const override { return Reads::names; }
    [[nodiscard]] std::span<const DeleteMarker> markers() const override { return merging::delete_markers<Policy>; }
    [[nodiscard]] MergeMode mode() const override { return Merger<Policy>::merge_mode(); }
    [[nodiscard]] bool mixes() const override { return combines || merging::MergesStructs<Policy>; }
    [[nodiscard]] bool filters() const override { return merging::FiltersFlushes<Policy, Row, Settings>; }

    [[nodiscard]] Version merge(const Layout& layout, const Version& older, const Version& newer,
                                Mixer& mixer) const override {
        if constexpr (merging::MergesStructs<Policy>) {
            return merge_structs(layout, older, newer, mixer, Reads{});
        } else {
            const Verdict verdict =
                merging::decide<Policy>(Row(layout, older, newer), Row(layout, newer, older), settings_);
            if constexpr (combines) {
                if (verdict == Verdict::combine) {
                    return combine(layout, older, newer, mixer, Reads{});
                }
            }
            const Version& winner = verdict == Verdict::older ? older : newer;
            const Version& loser = verdict == Verdict::older ? newer : older;
            const bool may_lack = winner.chunk->input().role == BatchRole::partial;
            if (may_lack && !older.is_delete() && !newer.is_delete() && mixer.start(winner, loser)) {
                return mixer.finish(winner, older.cells);
            }
            return winner;
        }
    }

    [[nodiscard]] bool should_flush(const Layout& layout, const Version& version) const override {
        return merging::should_flush<Policy>(Row(layout, version, version), settings_);
    }

private:
    template <FieldName... Names>
    Version combine(const Layout& layout, const Version& older, const Version& newer, Mixer& mixer,
                    Fields<Names...> /*reads*/) const {
        const Row older_row(layout, older, newer);
        const Row newer_row(layout, newer, older);
        const auto combine_column = [&](const auto& name, const ColumnName& place) {
            if (layout.is_key(place) || place.column == layout.absences || !older_row.has(place) ||
                !newer_row.has(place)) {
                return;
            }
            try {
                mixer.set(place, merging::combine<Policy>(name, older_row, newer_row, settings_), older, newer);
            } catch (const Error& error) {
                throw Error(error.kind(), "", "in the column " + in_quotes(place.name) + ", " + error.message());
            }
        };
        mixer.start(newer, older);
        for (const ColumnName& column : layout.columns) {
            const auto names_it = [&](const ColumnName& read) {
                return read.column == column.column && read.path.empty();
            };
            if (std::ranges::none_of(layout.reads, names_it)) {
                combine_column(column, column);
            }
        }
        // A struct is chosen whole before any rule sets a part of it.
        for ([[maybe_unused]] const bool wants_parts : {false, true}) {
            [[maybe_unused]] auto place = layout.reads.begin();
            ((place->path.empty() != wants_parts ? combine_column(field<Names>, *place) : void(), ++place), ...);
        }
        return mixer.finish(newer, older.cells);
    }

    template <class Struct>
    static Struct to_struct(const Row& row) {
        return merging::build<Struct>([&]<FieldName Name>(Field<Name> name) {
            using Member = merging::MemberType<Struct, Name>;
            return row.is_delete() && is_null(row[name]) ? Member{} : row[name].template as<Member>();
        });
    }

    template <FieldName... Names>
    Version merge_structs(const Layout& layout, const Version& older, Version newer, Mixer& mixer,
                          Fields<Names...> /*reads*/) const {
        using Struct = typename Policy::Struct;
        if (older.life == KeyState::erased || newer.life == KeyState::erased) {
            return newer;
        }
        const auto older_struct = to_struct<Struct>(Row(layout, older, newer));
        const auto newer_struct = to_struct<Struct>(Row(layout, newer, older));
        const bool hides_delete = older.is_delete() != Merger<Policy>::is_delete(older_struct) ||
                                  newer.is_delete() != Merger<Policy>::is_delete(newer_struct);
        if (hides_delete) {
            return newer;  // The function would take the delete for a record.
        }
        const std::optional<Struct> merged = Policy::merge_structs(older_struct, newer_struct, settings_);
        if (!merged) {
            newer.life = KeyState::erased;
            return newer;
        }
        mixer.start(newer, older);
        auto place = layout.reads.begin();
        (mixer.set(*place++, get<Names>(*merged), older, newer), ...);
        newer.life = Merger<Policy>::is_delete(*merged) ? KeyState::deleted : KeyState::live;
        return mixer.finish(newer, older.cells);
    }

    Settings settings_;
};

template <class Policy, class Settings = NoSettings>
std::shared_ptr<const Rule> rule_of(Settings settings = {}) {
    return std::make_shared<PolicyRule<Policy, Settings>>(std::move(settings));
}

}  // namespace detail::columnar
}  // namespace dredge
