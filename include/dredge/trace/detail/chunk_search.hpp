#pragma once

#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/detail/pages/decoder.hpp>
#include <dredge/rewrite/detail/reading/stored_file.hpp>
#include <dredge/rewrite/detail/schema/conversion.hpp>
#include <dredge/rewrite/detail/schema/stored_value.hpp>
#include <dredge/trace/detail/query.hpp>

#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::trace::detail {

using rewrite::detail::LeafForm;
using rewrite::detail::load;
using rewrite::detail::Values;

/// Of rows or values, rising.
using Positions = std::vector<std::uint32_t>;

/// One test of a query, on values as a layout stores them.
class StoredTest {
public:
    /// `test` must outlive it.
    StoredTest(const Predicate& test, const LeafForm& form, const sql::Type& type)
        : test_(&test), form_(form), type_(type) {
        // A zero has two spellings, and a constant of another length cannot be stored at all.
        const auto fits = [&](const sql::Value& value) {
            const auto* text = std::get_if<std::string>(&value);
            return text == nullptr || form.width == Values::varying || text->size() == form.width;
        };
        if (test.op == Op::in && !sql::detail::is_floating(type.kind) && type.kind != sql::TypeKind::boolean &&
            std::ranges::all_of(test.values, fits)) {
            Values stored(form.width);
            for (const sql::Value& value : test.values) {
                rewrite::detail::add_value(stored, form, value);
                wanted_.emplace_back(stored.at(stored.size() - 1));
            }
            std::ranges::sort(wanted_);
        }
    }

    [[nodiscard]] const Predicate& test() const { return *test_; }
    [[nodiscard]] sql::Value value_of(std::string_view stored) const {
        return rewrite::detail::value_of(stored, form_, type_);
    }

    [[nodiscard]] Positions passing(const Values& values) const {
        const auto passes = [&](std::size_t i) { return sql::detail::passes(*test_, value_of(values.at(i))); };
        if (wanted_.empty()) {
            return positions_where(values, passes);
        }
        const auto is_wanted = [&](std::size_t i) {
            return std::ranges::binary_search(wanted_, values.at(i), std::less{});
        };
        Positions found = wanted_.size() == 1 ? equal_to(values, wanted_.front()) : positions_where(values, is_wanted);
        // A constant may have been cut to the column's width.
        std::erase_if(found, std::not_fn(passes));
        return found;
    }

private:
    template <class Passes>
    static Positions positions_where(const Values& values, Passes passes) {
        Positions found;
        for (std::size_t i = 0, end = values.size(); i < end; ++i) {
            if (passes(i)) [[unlikely]] {
                found.push_back(static_cast<std::uint32_t>(i));
            }
        }
        return found;
    }

    template <class Word>
    static Positions equal_words(const Values& values, std::string_view wanted) {
        const auto word = load<Word>(wanted.data());
        return positions_where(values, [&](std::size_t i) { return values.number<Word>(i) == word; });
    }

    static Positions equal_to(const Values& values, std::string_view wanted) {
        using Word = std::uint64_t;
        if (values.width() == sizeof(Word)) {
            return equal_words<Word>(values, wanted);
        }
        if (values.width() == sizeof(std::uint32_t)) {
            return equal_words<std::uint32_t>(values, wanted);
        }
        if (wanted.size() < sizeof(Word)) {
            return positions_where(values, [&](std::size_t i) { return values.at(i) == wanted; });
        }
        // Keys tend to share their start and their end, so a word from the middle is tried before the call.
        const std::size_t middle = (wanted.size() - sizeof(Word)) / 2;
        const auto word = load<Word>(wanted.data() + middle);
        return positions_where(values, [&](std::size_t i) {
            const std::string_view value = values.at(i);
            return value.size() == wanted.size() && load<Word>(value.data() + middle) == word && value == wanted;
        });
    }

    const Predicate* test_;
    LeafForm form_;
    sql::Type type_;
    std::vector<std::string> wanted_;  ///< Empty if each value must be decoded.
};

/// One column of one row group, which lies in no list or map. All that it is given must outlive it.
class ChunkSearch {
public:
    ChunkSearch(const rewrite::detail::StoredFile& file, const parquet::ColumnChunkMetaData& chunk,
                const parquet::ColumnDescriptor& column, const rewrite::detail::Conversion& conversion,
                const StoredTest& test)
        : file_(&file), chunk_(&chunk), form_(LeafForm::of(column)), conversion_(&conversion), test_(&test) {}

    /// The bounds in the footer; none if it has none that can be relied on.
    [[nodiscard]] std::vector<sql::Value> bounds() const {
        const std::shared_ptr<parquet::Statistics> statistics = chunk_->is_stats_set() ? chunk_->statistics() : nullptr;
        if (!statistics || !statistics->HasMinMax() || form_.type == parquet::Type::BOOLEAN) {
            return {};
        }
        return decoded_bounds(statistics->EncodeMin(), statistics->EncodeMax());
    }

    [[nodiscard]] bool may_have_passing_row() const { return may_pass_within(bounds()); }

    /// Whether its column index may spare more than it costs to fetch.
    [[nodiscard]] bool is_worth_its_index() const {
        constexpr std::int64_t least_bytes = 128 << 10;
        return chunk_->total_compressed_size() >= least_bytes && chunk_->GetColumnIndexLocation() && !bounds().empty();
    }

    /// Some writers store a dictionary whole, whichever entries the rows use, so the bounds do not rule it out.
    [[nodiscard]] bool has_passing_entry() const {
        const auto is_coded = [](parquet::Encoding::type encoding) {
            return encoding == parquet::Encoding::PLAIN_DICTIONARY || encoding == parquet::Encoding::RLE_DICTIONARY;
        };
        if (!chunk_->has_dictionary_page() && std::ranges::none_of(chunk_->encodings(), is_coded)) {
            return false;
        }
        constexpr std::size_t header_bytes = 4096;
        const std::optional<rewrite::detail::Page> page =
            file_->pages(rewrite::detail::place_of(*chunk_), header_bytes).next();
        if (!page || page->header.kind != rewrite::detail::PageKind::dictionary) {
            return false;
        }
        rewrite::detail::PageDecoder decoder(form_, chunk_->compression());
        decoder.set_dictionary(*page);
        return !test_->passing(*converted(decoder.dictionary())).empty();
    }

    struct Passing {
        Positions rows{};
        bool has_entry = false;  ///< Of the dictionary.
    };

    /// `index` may be null. Pages that it rules out are not decompressed.
    [[nodiscard]] Passing passing_rows(std::size_t group_rows, const parquet::ColumnIndex* index) const {
        rewrite::detail::PageDecoder decoder(form_, chunk_->compression());
        rewrite::detail::PageReader pages = file_->pages(rewrite::detail::place_of(*chunk_), std::size_t{4} << 20U);
        const bool null_passes = sql::detail::passes(test_->test(), {});
        Positions entries;
        Positions rows;
        std::size_t first_row = 0;
        std::size_t data_pages = 0;
        while (const std::optional<rewrite::detail::Page> page = pages.next()) {
            require_not_stopped();
            if (page->header.kind == rewrite::detail::PageKind::dictionary) {
                decoder.set_dictionary(*page);
                entries = test_->passing(*converted(decoder.dictionary()));
                continue;
            }
            if (page->header.slots > group_rows - first_row) {
                rewrite::detail::throw_damaged("a column has more rows than its row group");
            }
            const bool may_have_value =
                (!page->header.is_coded() || !entries.empty()) && may_pass_in(index, data_pages);
            if (null_passes || may_have_value) {
                const rewrite::detail::Slots slots = decoder.decode(*page);
                add_rows(slots, slots.is_coded ? entries : test_->passing(*converted(slots.values)), null_passes,
                         first_row, rows);
            }
            first_row += page->header.slots;
            ++data_pages;
        }
        if (first_row != group_rows) {
            rewrite::detail::throw_damaged("a column has fewer rows than its row group");
        }
        // The index may list other pages, as when it leaves out empty ones.
        const bool was_misled = index != nullptr && index->null_pages().size() != data_pages;
        return was_misled ? passing_rows(group_rows, nullptr) : Passing{std::move(rows), !entries.empty()};
    }

private:
    [[nodiscard]] std::shared_ptr<Values> converted(const std::shared_ptr<Values>& values) const {
        return conversion_->is_identity() ? values : conversion_->apply(*values, true);
    }

    [[nodiscard]] std::vector<sql::Value> decoded_bounds(std::string_view lower, std::string_view upper) const {
        const auto stored = std::make_shared<Values>(form_.width);
        for (const std::string_view bound : {lower, upper}) {
            if (form_.width != Values::varying && bound.size() != form_.width) {
                return {};
            }
            stored->add(bound);
        }
        const std::shared_ptr<Values> values = converted(stored);
        const std::vector<sql::Value> both{test_->value_of(values->at(0)), test_->value_of(values->at(1))};
        return both[0] <= both[1] ? both : std::vector<sql::Value>{};
    }

    [[nodiscard]] bool may_pass_within(const std::vector<sql::Value>& both) const {
        return both.empty() || sql::detail::may_match(test_->test(), {.lower = both[0], .upper = both[1]});
    }

    /// A page of nulls has no bounds.
    [[nodiscard]] bool may_pass_in(const parquet::ColumnIndex* index, std::size_t page) const {
        return index == nullptr || page >= index->null_pages().size() || index->null_pages()[page] ||
               may_pass_within(decoded_bounds(index->encoded_min_values()[page], index->encoded_max_values()[page]));
    }

    /// `passing` are positions among the slots' values.
    void add_rows(const rewrite::detail::Slots& slots, const Positions& passing, bool null_passes,
                  std::size_t first_row, Positions& rows) const {
        const auto add = [&](std::size_t slot) { rows.push_back(static_cast<std::uint32_t>(first_row + slot)); };
        if (slots.definitions.empty() && !slots.is_coded) {
            std::ranges::for_each(passing, add);
            return;
        }
        const auto passes = [&](std::size_t position) {
            return passing.size() == 1 ? passing.front() == position : std::ranges::binary_search(passing, position);
        };
        for (std::size_t slot = 0, nth = 0; slot < slots.count && (null_passes || !passing.empty()); ++slot) {
            const bool has_value = slots.definition(slot, form_) == form_.top_definition;
            if (has_value ? passes(slots.index_of(nth++)) : null_passes) {
                add(slot);
            }
        }
    }

    const rewrite::detail::StoredFile* file_;
    const parquet::ColumnChunkMetaData* chunk_;
    LeafForm form_;
    const rewrite::detail::Conversion* conversion_;
    const StoredTest* test_;
};

}  // namespace dredge::trace::detail
