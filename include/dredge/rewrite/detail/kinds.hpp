#pragma once

#include <dredge/rewrite/detail/reading/feed.hpp>
#include <dredge/rewrite/detail/reading/leaf_reader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

// A footer has one calendar and one layout for each variant, so not all files can be merged.
namespace dredge::rewrite::detail {

/// Inputs that can share a file.
struct Kind {
    std::vector<Input> inputs{};
    std::string shredding{};
    std::optional<Calendar> calendar{};  ///< Nothing if none has a value that a calendar bears on.

    [[nodiscard]] std::string name() const {
        return sql::detail::to_hex(bytes_in(hash_bytes(shredding + (calendar ? calendar->meaning() : ""))));
    }
};

/// A group's footers disagree, so it must first be sorted into kinds.
struct MixedKinds : Error {
    explicit MixedKinds(const std::string& path)
        : Error(ErrorKind::unsupported, path, "it cannot share a file with the rest of its group") {}
};

/// Takes the calendar of the first source that has one, and throws `MixedKinds` at any that disagrees.
class KindWatch {
public:
    /// With `settled`, the sources' own calendars are known not to matter.
    KindWatch(std::optional<Calendar> settled, bool allows_shredding)
        : calendar_(std::move(settled)), is_settled_(calendar_.has_value()), allows_shredding_(allows_shredding) {}

    void admit(const Source& source) {
        if (!source.match().shredding.empty() && !allows_shredding_) {
            throw Error(ErrorKind::refused, source.file().path(),
                        "it has a shredded variant, and the table does not allow new ones");
        }
        bool agrees = !source.match().is_shredded_otherwise;
        for (std::size_t leaf = 0; agrees && !is_settled_ && leaf < source.match().leaves.size(); ++leaf) {
            if (const Calendar* own = source.calendar_of(leaf)) {
                calendar_ = calendar_.value_or(*own);
                agrees = own->meaning() == calendar_->meaning();
            }
        }
        if (!agrees) {
            throw MixedKinds(source.file().path());
        }
    }

    [[nodiscard]] Calendar calendar() const { return calendar_.value_or(Calendar{}); }

private:
    std::optional<Calendar> calendar_;
    bool is_settled_;
    bool allows_shredding_;
};

inline bool has_ancient_value(const Part& part, std::size_t leaf) {
    LeafReader reader(part, leaf);
    while (const std::optional<Slots> slots = reader.next()) {
        if (has_ancient_value(*slots, false)) {
            return true;
        }
    }
    return false;
}

/// That of its old dates and instants, which takes reading them.
inline std::optional<Calendar> calendar_in_use(const std::shared_ptr<const Source>& source) {
    std::optional<Calendar> used;
    for (const Part& part : parts_of(source)) {
        for (std::size_t leaf = 0; leaf < source->match().leaves.size(); ++leaf) {
            const Calendar* own = source->calendar_of(leaf);
            if (own == nullptr || (used && used->meaning() == own->meaning()) || !has_ancient_value(part, leaf)) {
                continue;
            }
            if (std::exchange(used, *own)) {
                throw Error(ErrorKind::refused, source->file().path(),
                            "its old dates and its old INT96 times are in different calendars, and a new file has one");
            }
        }
    }
    return used;
}

/// Like the input's own, so that it needs the least change.
inline std::unique_ptr<const Layout> layout_like(const TableFiles& table, const Input& example) {
    return with_schema_of(table, example, [&](const parquet::SchemaDescriptor& schema) {
        return std::make_unique<const Layout>(table, &schema);
    });
}

/// A file without an old date or instant fits any calendar.
inline std::vector<Kind> sort_into_kinds(const TableFiles& table, std::span<const Input> inputs, std::size_t threads) {
    std::vector<Kind> own(inputs.size());
    parallel_for(inputs.size(), threads, [&](std::size_t i) {
        require_not_stopped();
        const auto layout = layout_like(table, inputs[i]);
        MatchCache matches(*layout);
        const auto source = std::make_shared<const Source>(inputs[i], matches, Purpose::rewriting, false);
        own[i] = {.shredding = source->match().shredding, .calendar = calendar_in_use(source)};
    });
    std::vector<Kind> kinds;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        auto kind = std::ranges::find_if(kinds, [&](const Kind& known) {
            const bool is_open = !known.calendar || !own[i].calendar;
            return known.shredding == own[i].shredding &&
                   (is_open || known.calendar->meaning() == own[i].calendar->meaning());
        });
        kind = kind != kinds.end() ? kind : kinds.insert(kind, own[i]);
        kind->calendar = kind->calendar ? kind->calendar : own[i].calendar;
        kind->inputs.push_back(inputs[i]);
    }
    return kinds;
}

}  // namespace dredge::rewrite::detail
