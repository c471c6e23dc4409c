#pragma once

#include <dredge/rewrite/detail/pages/soundness.hpp>
#include <dredge/rewrite/detail/reading/source.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace dredge::rewrite::detail {

/// Reads one leaf of a part as the layout has it: with its levels and its type, filled in, and without dropped rows.
/// Its errors name the file. `part` must outlive it.
class LeafReader {
public:
    LeafReader(const Part& part, std::size_t leaf, std::size_t window_bytes = std::size_t{4} << 20U)
        : part_(&part),
          source_(part.source.get()),
          leaf_(leaf),
          form_(source_->layout().leaves()[leaf].form),
          match_(&source_->match().leaves[leaf]),
          fill_(source_->fill_of(leaf)),
          filler_(fill_ == nullptr ? source_->filler_of(leaf) : nullptr),
          decoder_(match_->form, chunk().codec) {
        if (match_->column && (fill_ == nullptr || fill_->kind != Fill::Kind::always)) {
            pages_ = source_->file().pages(chunk().place, window_bytes);
        }
    }

    [[nodiscard]] const SourceChunk& chunk() const { return part_->group->chunks[leaf_]; }

    /// Whether its pages hold just what it reads.
    [[nodiscard]] bool changes_nothing() const {
        return match_->is_identity() && fill_ == nullptr && part_->is_dropped.empty() && !must_be_gregorian();
    }

    /// Nothing at the end, where it also checks the count of rows.
    std::optional<Slots> next() {
        if (pages_) {
            const std::optional<Page> page = next_page();
            return page ? std::optional(decode(*page)) : std::nullopt;
        }
        const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(part_->group->rows - rows_, 16384));
        if (count == 0) {
            return std::nullopt;
        }
        return blaming(source_->file().path(), [&] { return amended(nulls(count)); });
    }

    /// For a reader that `changes_nothing`, the same in steps. Each data page must go to `decode` or `pass_over`.
    std::optional<Page> next_page() {
        if (is_one_page_) {
            return std::exchange(dictionary_, std::nullopt);
        }
        return blaming(source_->file().path(), [&] {
            std::optional<Page> page = pages_->next();
            for (; page && page->header.kind == PageKind::dictionary; page = pages_->next()) {
                if (std::exchange(dictionary_, page) || rows_ != 0) {
                    throw_damaged("the column " + name() + " has a dictionary out of place");
                }
            }
            if (!page && rows_ != part_->group->rows) {
                throw_damaged("the column " + name() + " has fewer rows than its row group");
            }
            return page;
        });
    }

    /// Before the first page. If the chunk's dictionary is the column itself, that will be its one page.
    void prefer_dictionary_as_page() {
        dictionary_ = blaming(source_->file().path(),
                              [&] { return dictionary_as_page(*pages_, form_, chunk().codec, chunk().place.slots); });
        is_one_page_ = dictionary_.has_value();
    }

    [[nodiscard]] const std::optional<Page>& dictionary() const { return dictionary_; }

    Slots decode(const Page& page) {
        return blaming(source_->file().path(), [&] {
            if (page.header.is_coded() && dictionary_ && !std::exchange(has_read_dictionary_, true)) {
                decoder_.set_dictionary(*dictionary_);
            }
            Slots slots = decoder_.decode(page);
            if (rows_ == 0 && !slots.starts_row(0)) {
                throw_damaged("the column " + name() + " starts in the middle of a row");
            }
            return amended(match_->conversion ? converted(std::move(slots)) : absent(slots));
        });
    }

    /// Of a leaf that does not repeat.
    void pass_over(const Page& page) { rows_ += page.header.slots; }

    /// The page or the dictionary as an output takes it. With `checks`, it must have a checksum or else be sound:
    /// otherwise damage would get a fresh checksum, and spread to the whole output.
    [[nodiscard]] Page copy_of(const Page& page, bool checks) const {
        return blaming(source_->file().path(), [&] {
            if (checks && !page.header.checksum) {
                require_decodable(page, dictionary_, form_, chunk().codec);
            }
            return as_v1(page, form_, chunk().codec);
        });
    }

private:
    [[nodiscard]] std::string name() const {
        return in_quotes(source_->layout().schema().Column(static_cast<int>(leaf_))->path()->ToDotString());
    }

    [[nodiscard]] Slots nulls(std::size_t count) const {
        Slots slots = Slots::empty(form_);
        slots.count = count;
        slots.definitions.assign(count, fill_ != nullptr ? std::int16_t{0} : mapped(0));
        slots.repetitions.resize(form_.repeats() ? count : 0);
        return with_filler(std::move(slots));
    }

    [[nodiscard]] Slots with_filler(Slots slots) const {
        if (filler_ != nullptr) {
            add_value(*slots.values, form_, *filler_);
            slots.is_coded = true;
            slots.indices.resize(static_cast<std::size_t>(std::ranges::count(slots.definitions, form_.top_definition)));
        }
        return slots;
    }

    [[nodiscard]] std::int16_t mapped(std::int16_t level) const {
        if (filler_ != nullptr && level >= match_->fillable_from) {
            return form_.top_definition;
        }
        const std::int16_t ours = match_->map.levels[static_cast<std::size_t>(level)];
        if (ours == LevelMap::forbidden) {
            refuse_null();
        }
        return ours;
    }

    [[noreturn]] void refuse_null() const {
        throw Error(ErrorKind::refused, "",
                    "the column " + name() + " has a null, and the table says that it has none");
    }

    /// `neighbour` shows which of the leaf's parents are there.
    [[nodiscard]] Slots absent(const Slots& neighbour) const {
        Slots slots = Slots::empty(form_);
        for (std::size_t i = 0; i < neighbour.count; ++i) {
            const std::int16_t repetition = neighbour.repetitions.empty() ? std::int16_t{0} : neighbour.repetitions[i];
            if (repetition <= match_->map.repetitions) {
                slots.definitions.push_back(mapped(neighbour.definition(i, match_->form)));
                slots.repetitions.push_back(repetition);
            }
        }
        slots.count = slots.definitions.size();
        slots.repetitions.resize(form_.repeats() ? slots.count : 0);
        return with_filler(std::move(slots));
    }

    Slots converted(Slots slots) {
        if (!match_->map.is_identity()) {
            std::ranges::transform(slots.definitions, slots.definitions.begin(),
                                   [&](auto level) { return mapped(level); });
        }
        if (!match_->conversion->is_identity()) {
            if (std::exchange(unconverted_, slots.values) != slots.values) {
                converted_ = match_->conversion->apply(*slots.values, source_->purpose() == Purpose::reading);
            }
            slots.values = converted_;
        }
        if (must_be_gregorian() &&
            has_ancient_value(slots, match_->conversion->from().family == StoredType::Family::date)) {
            throw Error(ErrorKind::refused, "",
                        "the column " + name() +
                            " has a date before 1582 or a time before 1900 in Spark's legacy calendar; write it again "
                            "with Spark's rebase modes set to CORRECTED");
        }
        return slots;
    }

    /// Neither a stream of rows nor a timestamp without a zone can carry a calendar's marks.
    [[nodiscard]] bool must_be_gregorian() const {
        const Calendar* calendar = source_->calendar_of(leaf_);
        if (calendar == nullptr || !calendar->is_julian()) {
            return false;
        }
        return source_->purpose() == Purpose::reading ||
               source_->layout().field_of(leaf_)->type.kind == sql::TypeKind::timestamp;
    }

    Slots amended(Slots slots) {
        const std::uint64_t first_row = std::exchange(rows_, rows_ + slots.rows());
        if (rows_ > part_->group->rows) {
            throw_damaged("the column " + name() + " has more rows than its row group");
        }
        if (fill_ != nullptr) {
            slots = fill_->kind == Fill::Kind::always ? constant(slots.count) : filled(slots, first_row);
        }
        if (part_->is_dropped.empty()) {
            return slots;
        }
        const std::vector<bool>& is_dropped = part_->is_dropped;
        if (!form_.repeats()) {
            return chosen_slots(slots, form_, [&](std::size_t slot) { return !is_dropped[first_row + slot]; });
        }
        std::uint64_t started = first_row;
        return chosen_slots(slots, form_, [&](std::size_t slot) {
            started += slots.starts_row(slot) ? 1 : 0;
            return !is_dropped[started - 1];
        });
    }

    [[nodiscard]] Slots constant(std::size_t count) const {
        if (sql::detail::is_null(fill_->value)) {
            if (form_.top_definition == 0) {
                refuse_null();
            }
            return nulls(count);
        }
        Slots slots{.count = count, .values = std::make_shared<Values>(form_.width), .is_coded = true};
        add_value(*slots.values, form_, fill_->value);
        slots.indices.resize(count);
        return slots;
    }

    [[nodiscard]] Slots filled(const Slots& stored, std::uint64_t first_row) const {
        Slots slots = Slots::empty(form_);
        slots.count = stored.count;
        const auto base = static_cast<std::uint64_t>(std::get<std::int64_t>(fill_->value));
        for (std::size_t i = 0, nth = 0; i < stored.count; ++i) {
            const std::uint64_t position =
                fill_->kind == Fill::Kind::counting ? part_->group->first_row + first_row + i : 0;
            const bool is_stored = nth < stored.value_count() && stored.definition(i, form_) == form_.top_definition;
            slots.values->add(is_stored ? stored.values->at(stored.index_of(nth++)) : bytes_in(base + position));
        }
        return slots;
    }

    const Part* part_;
    const Source* source_;
    std::size_t leaf_;
    LeafForm form_;
    const LeafMatch* match_;
    const Fill* fill_;
    const sql::Value* filler_;
    std::optional<PageReader> pages_;
    PageDecoder decoder_;
    std::optional<Page> dictionary_;
    bool has_read_dictionary_ = false;
    bool is_one_page_ = false;
    std::shared_ptr<Values> unconverted_;
    std::shared_ptr<Values> converted_;
    std::uint64_t rows_ = 0;  ///< That have started, dropped ones included.
};

}  // namespace dredge::rewrite::detail
