#pragma once

#include <dredge/rewrite/detail/pages/compression.hpp>
#include <dredge/rewrite/detail/reading/calendar.hpp>
#include <dredge/rewrite/detail/reading/stored_file.hpp>
#include <dredge/rewrite/detail/reading/vouched.hpp>
#include <dredge/rewrite/detail/schema/matching.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// Reading forgives what no reader would notice. Rewriting changes nothing at all.
enum class Purpose : std::uint8_t { reading, rewriting };

struct SourceChunk {
    ChunkPlace place{};
    Codec codec = Codec::UNCOMPRESSED;
    bool has_dictionary = false;
    bool has_page_index = false;
    bool has_bloom_filter = false;
    std::shared_ptr<const Vouched> vouched{};

    /// Smaller pages would slow every scan down, and compress badly.
    [[nodiscard]] bool is_worth_copying() const { return place.slots >= 4096 || place.bytes >= (64U << 10U); }
};

struct SourceGroup {
    std::uint64_t first_row = 0;
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
    std::vector<SourceChunk> chunks{};  ///< One for each leaf of the layout.
};

/// An input, with just what a layout needs of its footer. Thousands may be open at once.
class Source {
public:
    static constexpr std::uint64_t most_small_bytes = std::uint64_t{16} << 20U;

    Source(const Input& input, MatchCache& matches, Purpose purpose, bool is_small)
        : layout_(&matches.layout()),
          purpose_(purpose),
          file_(layout_->table().fs, layout_->table().whole_path(input.path), input.bytes, is_small) {
        if (purpose == Purpose::rewriting && file_.bytes() != input.bytes) {
            fail("it has " + counted(file_.bytes(), "byte") + ", and the table says " + std::to_string(input.bytes));
        }
        file_.with_footer([&](parquet::ParquetFileReader& reader) { read_footer(reader, matches); });
        if (purpose == Purpose::rewriting && input.rows.value_or(rows_) != rows_) {
            fail("it has " + counted(rows_, "row") + ", and the table says " + std::to_string(input.rows.value_or(0)));
        }
        if (layout_->table().amend) {
            amendments_ = layout_->table().amend(input);
        }
        for (Fill& fill : amendments_.fills) {
            if (fill.kind == Fill::Kind::where_absent && !match_->has_ids && !fill.stored_name.empty()) {
                fill.kind = Fill::Kind::always;
            }
        }
        if (!amendments_.deleted.lies_below(rows_) && !layout_->table().forgives_stray_deletes) {
            fail("the table deletes a row that lies past its end");
        }
    }

    [[nodiscard]] const Layout& layout() const { return *layout_; }
    [[nodiscard]] Purpose purpose() const { return purpose_; }
    [[nodiscard]] const StoredFile& file() const { return file_; }
    [[nodiscard]] const Match& match() const { return *match_; }
    [[nodiscard]] const std::vector<SourceGroup>& groups() const { return groups_; }
    [[nodiscard]] std::uint64_t rows() const { return rows_; }
    [[nodiscard]] const RowSet& deleted() const { return amendments_.deleted; }

    /// Null if the leaf has none.
    [[nodiscard]] const Fill* fill_of(std::size_t leaf) const {
        if (amendments_.fills.empty() || !layout_->is_top_level(leaf)) {
            return nullptr;
        }
        const auto found =
            std::ranges::find(amendments_.fills, layout_->field_of(leaf)->stored_name, &Fill::stored_name);
        return found == amendments_.fills.end() || found->kind == Fill::Kind::where_absent ? nullptr : &*found;
    }

    /// What the leaf holds wherever its parent is there, if the file lacks it. Null for a null.
    [[nodiscard]] const sql::Value* filler_of(std::size_t leaf) const {
        const sql::Field* field = layout_->field_of(leaf);
        if (!match_->leaves[leaf].fillable_from || field == nullptr) {
            return nullptr;
        }
        const auto fill = std::ranges::find_if(amendments_.fills, [&](const Fill& each) {
            return each.kind == Fill::Kind::where_absent && each.id == field->id;
        });
        const sql::Value* usual = field->initial_default ? &*field->initial_default : nullptr;
        const sql::Value* value = fill != amendments_.fills.end() ? &fill->value : usual;
        return value == nullptr || sql::detail::is_null(*value) ? nullptr : value;
    }

    /// Null unless the leaf holds dates or instants that a calendar bears on.
    [[nodiscard]] const Calendar* calendar_of(std::size_t leaf) const {
        const LeafMatch& found = match_->leaves[leaf];
        const sql::Field* field = layout_->field_of(leaf);
        if (!layout_->table().heeds_calendars || !found.conversion || field == nullptr || fill_of(leaf) != nullptr) {
            return nullptr;
        }
        const bool is_int96 = found.form.type == parquet::Type::INT96;
        const bool was_date = found.conversion->from().family == StoredType::Family::date;
        const sql::TypeKind kind = field->type.kind;
        const bool is_affected =
            is_int96 || was_date || kind == sql::TypeKind::date || kind == sql::TypeKind::timestamptz;
        return is_affected ? &(is_int96 ? int96_calendar_ : calendar_) : nullptr;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { throw Error(ErrorKind::corrupt, file_.path(), cause); }

    void read_footer(parquet::ParquetFileReader& reader, MatchCache& matches) {
        const std::shared_ptr<parquet::FileMetaData> footer = reader.metadata();
        if (footer->is_encryption_algorithm_set()) {
            throw Error(ErrorKind::unsupported, "", "it is encrypted");
        }
        match_ = matches.match(footer);
        calendar_ = Calendar::of(footer->key_value_metadata(), false);
        int96_calendar_ = Calendar::of(footer->key_value_metadata(), true);
        for (int i = 0; i < footer->num_row_groups(); ++i) {
            const auto group = footer->RowGroup(i);
            if (group->num_rows() < 0 || group->num_rows() > INT32_MAX ||
                group->num_columns() != footer->num_columns()) {
                fail("a row group has an impossible number of rows or columns");
            }
            if (group->num_rows() != 0 && !match_->is_shredded_otherwise) {
                groups_.push_back(read_group(reader, i, *group));
            }
            rows_ += static_cast<std::uint64_t>(group->num_rows());
        }
        // Some writers leave the total at 0.
        if (footer->num_rows() != 0 && std::cmp_not_equal(footer->num_rows(), rows_)) {
            fail("its row groups do not hold as many rows as its footer says");
        }
    }

    SourceGroup read_group(parquet::ParquetFileReader& reader, int index,
                           const parquet::RowGroupMetaData& stated) const {
        SourceGroup group{.first_row = rows_, .rows = static_cast<std::uint64_t>(stated.num_rows())};
        group.chunks.reserve(match_->leaves.size());
        for (const LeafMatch& leaf : match_->leaves) {
            SourceChunk& chunk = group.chunks.emplace_back();
            if (!leaf.column) {
                continue;
            }
            const auto column = stated.ColumnChunk(*leaf.column);
            chunk = {.place = place_of(*column),
                     .codec = column->compression(),
                     .has_dictionary = column->has_dictionary_page(),
                     .has_page_index = column->GetOffsetIndexLocation().has_value(),
                     .has_bloom_filter = leaf.conversion && column->bloom_filter_offset()};
            if (!column->file_path().empty() || chunk.place.bytes > file_.bytes() ||
                (!leaf.form.repeats() && chunk.place.slots != group.rows)) {
                fail("its footer does not describe the column " + in_quotes(column->path_in_schema()->ToDotString()));
            }
            if (leaf.is_identity() && chunk.is_worth_copying()) {
                chunk.vouched =
                    vouched_for(reader, index, *leaf.column, *column, layout_->leaves()[group.chunks.size() - 1]);
            }
            group.bytes += chunk.place.bytes;
        }
        return group;
    }

    const Layout* layout_;
    Purpose purpose_;
    StoredFile file_;
    std::shared_ptr<const Match> match_;
    Calendar calendar_;
    Calendar int96_calendar_;
    std::vector<SourceGroup> groups_;
    std::uint64_t rows_ = 0;
    Amendments amendments_;
};

/// Calls `use(const parquet::SchemaDescriptor&)`. A small file takes one request.
template <class Use>
auto with_schema_of(const TableFiles& table, const Input& input, Use use) {
    const StoredFile file(table.fs, table.whole_path(input.path), input.bytes, input.bytes <= (256U << 10U));
    return file.with_footer([&](parquet::ParquetFileReader& reader) { return use(*reader.metadata()->schema()); });
}

/// One row group of a source, less some rows.
struct Part {
    std::shared_ptr<const Source> source;
    const SourceGroup* group;
    std::uint64_t live_rows;
    std::vector<bool> is_dropped{};  ///< Empty if no row is.

    /// Without the rows that the table has deleted.
    Part(std::shared_ptr<const Source> of, const SourceGroup& row_group)
        : source(std::move(of)), group(&row_group), live_rows(row_group.rows) {
        source->deleted().for_each(group->first_row, group->first_row + group->rows,
                                   [&](std::uint64_t row) { drop(row - group->first_row); });
    }

    void drop(std::uint64_t row) {
        is_dropped.resize(group->rows);
        live_rows -= is_dropped[row] ? 0 : 1;
        is_dropped[row] = true;
    }
};

}  // namespace dredge::rewrite::detail
