#pragma once

#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/detail/pages/decoder.hpp>
#include <dredge/rewrite/detail/reading/stored_file.hpp>
#include <dredge/rewrite/detail/schema/conversion.hpp>
#include <dredge/rewrite/detail/schema/stored_value.hpp>
#include <dredge/trace/detail/query.hpp>

#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::trace::detail {

using rewrite::detail::LeafForm;
using rewrite::detail::Values;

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

    /// The positions of the values that pass, in order.
    [[nodiscard]] std::vector<std::uint32_t> passing(const Values& values) const {
        std::vector<std::uint32_t> found;
        const auto check = [&](std::size_t i) {
            if (sql::detail::passes(*test_, value_of(values.at(i)))) {
                found.push_back(static_cast<std::uint32_t>(i));
            }
        };
        if (wanted_.size() == 1 && !is_in(values.plain(), wanted_.front())) {
            return found;
        }
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (wanted_.empty() || std::ranges::binary_search(wanted_, values.at(i), std::less{})) {
                check(i);
            }
        }
        return found;
    }

private:
    /// Most pages lack the value altogether.
    [[nodiscard]] bool is_in(std::string_view plain, std::string_view wanted) const {
        if (form_.width == sizeof(std::uint64_t)) {
            std::size_t hits = 0;
            for (std::size_t at = 0; at + sizeof(std::uint64_t) <= plain.size(); at += sizeof(std::uint64_t)) {
                hits += std::memcmp(plain.data() + at, wanted.data(), sizeof(std::uint64_t)) == 0 ? 1 : 0;
            }
            return hits != 0;
        }
        return wanted.empty() || ::memmem(plain.data(), plain.size(), wanted.data(), wanted.size()) != nullptr;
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
        const auto stored = std::make_shared<Values>(form_.width);
        for (const std::string& bound : {statistics->EncodeMin(), statistics->EncodeMax()}) {
            if (form_.width != Values::varying && bound.size() != form_.width) {
                return {};
            }
            stored->add(bound);
        }
        const std::shared_ptr<Values> values = converted(stored);
        const std::vector<sql::Value> both{test_->value_of(values->at(0)), test_->value_of(values->at(1))};
        return both[0] <= both[1] ? both : std::vector<sql::Value>{};
    }

    [[nodiscard]] bool may_have_passing_row() const {
        const std::vector<sql::Value> both = bounds();
        return both.empty() || sql::detail::may_match(test_->test(), {.lower = both[0], .upper = both[1]});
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

    /// Sets the place of each row that passes. Returns whether an entry of the dictionary does.
    bool mark_passing_rows(std::vector<bool>& rows) const {
        rewrite::detail::PageDecoder decoder(form_, chunk_->compression());
        rewrite::detail::PageReader pages = file_->pages(rewrite::detail::place_of(*chunk_), std::size_t{4} << 20U);
        const bool null_passes = sql::detail::passes(test_->test(), {});
        std::vector<std::uint32_t> entries;
        std::size_t first_row = 0;
        while (const std::optional<rewrite::detail::Page> page = pages.next()) {
            require_not_stopped();
            if (page->header.kind == rewrite::detail::PageKind::dictionary) {
                decoder.set_dictionary(*page);
                entries = test_->passing(*converted(decoder.dictionary()));
                continue;
            }
            if (page->header.slots > rows.size() - first_row) {
                rewrite::detail::throw_damaged("a column has more rows than its row group");
            }
            if (null_passes || !page->header.is_coded() || !entries.empty()) {
                const rewrite::detail::Slots slots = decoder.decode(*page);
                mark(slots, slots.is_coded ? entries : test_->passing(*converted(slots.values)), null_passes,
                     rows.begin() + static_cast<std::ptrdiff_t>(first_row));
            }
            first_row += page->header.slots;
        }
        if (first_row != rows.size()) {
            rewrite::detail::throw_damaged("a column has fewer rows than its row group");
        }
        return !entries.empty();
    }

private:
    [[nodiscard]] std::shared_ptr<Values> converted(const std::shared_ptr<Values>& values) const {
        return conversion_->is_identity() ? values : conversion_->apply(*values, true);
    }

    void mark(const rewrite::detail::Slots& slots, const std::vector<std::uint32_t>& passing, bool null_passes,
              std::vector<bool>::iterator row) const {
        for (std::size_t slot = 0, nth = 0; slot < slots.count && (null_passes || !passing.empty()); ++slot, ++row) {
            const bool has_value = slots.definition(slot, form_) == form_.top_definition;
            if (has_value ? std::ranges::binary_search(passing, slots.index_of(nth++)) : null_passes) {
                *row = true;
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
