#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/rewrite/detail/schema/layout.hpp>
#include <dredge/trace/detail/chunk_search.hpp>
#include <dredge/trace/detail/hits.hpp>
#include <dredge/trace/detail/probe.hpp>

#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace dredge::trace::detail {

/// The columns of a query as flat leaves, in whose types any file's values are compared. Any thread may use it.
class SearchLayout {
public:
    /// `query` must outlive it.
    SearchLayout(const AnyFs& fs, const Query& query)
        : files_{.fs = fs, .fields = flat_fields(query)}, layout_(files_, nullptr) {
        query.predicate().for_each_test([&](const Predicate& test) {
            tests_.emplace_back(test, layout_.leaves()[static_cast<std::size_t>(test.subject)].form,
                                query.column_of(test).field.type);
        });
    }

    [[nodiscard]] const parquet::ColumnDescriptor& column(std::size_t i) const {
        return *layout_.schema().Column(static_cast<int>(i));
    }
    [[nodiscard]] const std::vector<StoredTest>& tests() const { return tests_; }

private:
    static std::vector<sql::Field> flat_fields(const Query& query) {
        std::vector<sql::Field> fields;
        for (const TracedColumn& column : query.columns()) {
            const std::string name = std::to_string(fields.size());
            fields.push_back(
                {.name = name, .stored_name = name, .type = column.field.type, .precision = column.field.precision});
        }
        return fields;
    }

    rewrite::TableFiles files_;
    rewrite::detail::Layout layout_;
    std::vector<StoredTest> tests_;
};

/// Examines one Parquet file: its footer, the dictionaries of the filter's columns, and the pages that its bounds do
/// not rule out. All that it is given must outlive it.
class ParquetSearch {
public:
    ParquetSearch(const rewrite::detail::StoredFile& file, const Probe& probe, const SearchLayout& layout,
                  const FileShape& shape)
        : file_(&file), probe_(&probe), query_(&probe.query()), layout_(&layout), shape_(&shape) {}

    Hits run() && {
        file_->with_footer([&](parquet::ParquetFileReader& reader) {
            reader_ = &reader;
            footer_ = reader.metadata();
            if (footer_->is_encryption_algorithm_set()) {
                throw Error(ErrorKind::unsupported, "", "it is encrypted");
            }
            search();
        });
        return std::move(hits_);
    }

private:
    struct Leaf {
        int index;
        rewrite::detail::Conversion conversion;
        bool is_dropped;
    };

    /// What one test finds in one row group.
    struct Result {
        Positions rows{};
        bool may_have_row = false;
        bool has_entry = false;
        bool has_bound = false;

        [[nodiscard]] bool has_row() const { return !rows.empty(); }
    };

    void search() {
        if (!shape_->is_metadata) {
            find_leaves();
        }
        const auto has_say = [&](const Predicate& test) { return has_say_on(test); };
        const bool has_rows = !shape_->is_metadata && only_tests(query_->predicate(), has_say).has_value();
        RowSet::Builder rows;
        std::uint64_t first_row = 0;
        for (int i = 0; has_rows && i < footer_->num_row_groups(); ++i) {
            const auto group = footer_->RowGroup(i);
            if (group->num_rows() < 0 || group->num_rows() > INT32_MAX ||
                group->num_columns() != footer_->num_columns()) {
                rewrite::detail::throw_damaged("a row group has an impossible number of rows or columns");
            }
            search_group(*group, i, first_row, rows);
            first_row += static_cast<std::uint64_t>(group->num_rows());
        }
        hits_.rows = std::move(rows).finish();
        hits_.count = hits_.rows.size();
        if (hits_.count == 0) {
            search_notes();
        }
        if (hits_.count == 0 && (shape_->is_foreign || shape_->is_metadata)) {
            search_all_text();
        }
        if (shape_->is_foreign && !has_rows && !probe_->needles().cover_binary() && footer_->num_rows() != 0) {
            hits_.doubt = "it has none of the filter's columns, and only text can be searched for in others";
        }
    }

    [[nodiscard]] const StoredColumn* stored_as(const TracedColumn& column,
                                                const parquet::ColumnDescriptor& leaf) const {
        const int id = leaf.schema_node()->field_id();
        const bool goes_by_id = shape_->matches_ids && id >= 0;
        const std::vector<std::string> path = leaf.path()->ToDotVector();
        const auto found = std::ranges::find_if(column.stored, [&](const StoredColumn& each) {
            return (goes_by_id && each.id == id) ||
                   ((!goes_by_id || !shape_->has_whole_rows) && TracedColumn::is_same_path(each.path, path));
        });
        if (found != column.stored.end()) {
            return &*found;
        }
        return !shape_->has_whole_rows && TracedColumn::is_same_path(column.path, path) ? &column.stored.front()
                                                                                        : nullptr;
    }

    void find_leaves() {
        leaves_.resize(query_->columns().size());
        for (int index = 0; index < footer_->num_columns(); ++index) {
            const parquet::ColumnDescriptor& leaf = *footer_->schema()->Column(index);
            for (std::size_t i = 0; i < leaves_.size() && leaf.max_repetition_level() == 0; ++i) {
                if (const StoredColumn* stored = stored_as(query_->columns()[i], leaf)) {
                    std::optional<Error> misfit;
                    contain(misfit, "",
                            [&] { leaves_[i].push_back({index, {leaf, layout_->column(i)}, stored->is_dropped}); });
                    hits_.doubt = misfit ? misfit->message() : hits_.doubt;
                }
            }
        }
    }

    /// A file without whole rows is judged by the columns that it has.
    [[nodiscard]] bool has_say_on(const Predicate& test) const {
        const auto column = static_cast<std::size_t>(test.subject);
        return shape_->has_whole_rows || !leaves_[column].empty() || shape_->known[column].partition;
    }

    /// For a column that the file lacks. If that is a partition's, of unknown value, its rows may well match.
    [[nodiscard]] bool passes_without_leaf(const Predicate& test) const {
        const TracedColumn& column = query_->column_of(test);
        const std::optional<sql::Value>& known = shape_->known[static_cast<std::size_t>(test.subject)].partition;
        return (!known && column.is_partition) ||
               sql::detail::passes(test, known.value_or(column.field.initial_default.value_or(sql::Value{})));
    }

    template <class Visit>
    void for_each_chunk(const parquet::RowGroupMetaData& group, const StoredTest& test, Visit visit) const {
        for (const Leaf& leaf : leaves_[static_cast<std::size_t>(test.test().subject)]) {
            const auto chunk = group.ColumnChunk(leaf.index);
            if (!chunk->file_path().empty()) {
                throw Error(ErrorKind::unsupported, "", "its pages are in another file");
            }
            visit(ChunkSearch(*file_, *chunk, *footer_->schema()->Column(leaf.index), leaf.conversion, test), leaf);
        }
    }

    /// Nothing if no test has a say.
    template <class Passes>
    [[nodiscard]] std::optional<bool> decide(const Predicate& predicate, const Passes& passes) const {
        if (predicate.node == Node::test) {
            return has_say_on(predicate) ? std::optional<bool>(passes(predicate)) : std::nullopt;
        }
        std::optional<bool> verdict;
        for (const Predicate& child : predicate.children) {
            if (const std::optional<bool> own = decide(child, passes)) {
                verdict =
                    predicate.node == Node::all ? verdict.value_or(true) && *own : verdict.value_or(false) || *own;
            }
        }
        return verdict;
    }

    /// The same for rows. `results` has those of each test.
    [[nodiscard]] std::optional<Positions> rows_of(const Predicate& predicate,
                                                   const std::map<const Predicate*, Result>& results) const {
        if (predicate.node == Node::test) {
            return has_say_on(predicate) ? std::optional(results.at(&predicate).rows) : std::nullopt;
        }
        std::optional<Positions> rows;
        for (const Predicate& child : predicate.children) {
            if (std::optional<Positions> own = rows_of(child, results)) {
                rows = rows ? combined(predicate.node, *rows, *own) : std::move(*own);
            }
        }
        return rows;
    }

    static Positions combined(Node node, const Positions& left, const Positions& right) {
        Positions both;
        if (node == Node::all) {
            std::ranges::set_intersection(left, right, std::back_inserter(both));
        } else {
            std::ranges::set_union(left, right, std::back_inserter(both));
        }
        return both;
    }

    void search_group(const parquet::RowGroupMetaData& group, int number, std::uint64_t first_row,
                      RowSet::Builder& rows) {
        std::map<const Predicate*, Result> results;
        for (const StoredTest& test : layout_->tests()) {
            Result& result = results[&test.test()];
            result.may_have_row =
                leaves_[static_cast<std::size_t>(test.test().subject)].empty() && passes_without_leaf(test.test());
            for_each_chunk(group, test, [&](const ChunkSearch& chunk, const Leaf& /*leaf*/) {
                const auto passes = [&](const sql::Value& bound) { return sql::detail::passes(test.test(), bound); };
                result.may_have_row = result.may_have_row || chunk.may_have_passing_row();
                result.has_bound = result.has_bound || std::ranges::any_of(chunk.bounds(), passes);
            });
        }
        const auto may_have_row = [&](const Predicate& test) { return results.at(&test).may_have_row; };
        const bool may_match = decide(query_->predicate(), may_have_row).value_or(false);
        for (const StoredTest& test : layout_->tests()) {
            Result& result = results.at(&test.test());
            if (may_match && result.may_have_row) {
                read_rows(group, number, test, result);
            } else {
                for_each_chunk(group, test, [&](const ChunkSearch& chunk, const Leaf& /*leaf*/) {
                    result.has_entry = result.has_entry || chunk.has_passing_entry();
                });
            }
        }
        const Positions matching = rows_of(query_->predicate(), results).value_or(Positions{});
        for (const std::uint32_t row : matching) {
            rows.add(first_row + row);
        }
        if (matching.empty()) {
            look_for_stale_values(results, may_match);
        }
    }

    /// Null if it is damaged, since the pages tell the same.
    [[nodiscard]] std::shared_ptr<parquet::ColumnIndex> column_index(int group, int leaf) const {
        try {
            const auto indexes = reader_->GetPageIndexReader()->RowGroup(group);
            return indexes ? indexes->GetColumnIndex(leaf) : nullptr;
        } catch (const parquet::ParquetException&) {
            return nullptr;
        }
    }

    void read_rows(const parquet::RowGroupMetaData& group, int number, const StoredTest& test, Result& result) {
        const auto count = static_cast<std::size_t>(group.num_rows());
        if (leaves_[static_cast<std::size_t>(test.test().subject)].empty()) {
            result.rows.resize(count);
            std::iota(result.rows.begin(), result.rows.end(), 0U);
        }
        for_each_chunk(group, test, [&](const ChunkSearch& chunk, const Leaf& leaf) {
            const auto index = chunk.is_worth_its_index() ? column_index(number, leaf.index) : nullptr;
            const ChunkSearch::Passing passing = chunk.passing_rows(count, index.get());
            result.rows = combined(Node::any, result.rows, passing.rows);
            result.has_entry = result.has_entry || passing.has_entry;
            hits_.is_in_dropped_column = hits_.is_in_dropped_column || (leaf.is_dropped && !passing.rows.empty());
        });
    }

    /// A value that no row has. The other parts of an AND must be there too.
    void look_for_stale_values(const std::map<const Predicate*, Result>& results, bool has_read_rows) {
        const auto is_stale = [&](bool Result::* place) {
            bool has_stale = false;
            const auto is_there = [&](const Predicate& test) {
                const Result& result = results.at(&test);
                const bool has_row = has_read_rows ? result.has_row() : result.may_have_row;
                has_stale = has_stale || (is_positive(test.op) && result.*place && !has_row);
                return has_row || (is_positive(test.op) && result.*place);
            };
            return decide(query_->predicate(), is_there).value_or(false) && has_stale;
        };
        hits_.is_in_dictionary = hits_.is_in_dictionary || is_stale(&Result::has_entry);
        // A bound of a range may have been rounded.
        const auto is_equality = [](const auto& entry) { return entry.first->op == Op::in; };
        hits_.is_in_footer =
            hits_.is_in_footer || (std::ranges::all_of(results, is_equality) && is_stale(&Result::has_bound));
    }

    void search_notes() {
        const auto& notes = footer_->key_value_metadata();
        for (std::int64_t i = 0; notes && i < notes->size(); ++i) {
            hits_.is_in_footer = hits_.is_in_footer || probe_->is_in_member(notes->key(i), notes->value(i), "");
        }
    }

    void search_all_text() {
        using enum TextSearch::Numbers;
        TextSearch search(probe_->needles(), shape_->is_metadata ? after_their_column : anywhere);
        const auto feed = [&](const Values& values) {
            for (std::size_t i = 0; i < values.size(); ++i) {
                search.feed(values.at(i));
            }
        };
        for (int group = 0; group < footer_->num_row_groups(); ++group) {
            for (int index = 0; index < footer_->num_columns(); ++index) {
                if (footer_->schema()->Column(index)->physical_type() == parquet::Type::BYTE_ARRAY) {
                    for_each_stored_value(*footer_->RowGroup(group)->ColumnChunk(index),
                                          LeafForm::of(*footer_->schema()->Column(index)), feed);
                }
            }
        }
        hits_.is_in_text = search.occurrences() != 0;
    }

    template <class Visit>
    void for_each_stored_value(const parquet::ColumnChunkMetaData& chunk, const LeafForm& form, Visit visit) const {
        rewrite::detail::PageDecoder decoder(form, chunk.compression());
        rewrite::detail::PageReader pages = file_->pages(rewrite::detail::place_of(chunk), std::size_t{4} << 20U);
        while (const std::optional<rewrite::detail::Page> page = pages.next()) {
            require_not_stopped();
            if (page->header.kind == rewrite::detail::PageKind::dictionary) {
                decoder.set_dictionary(*page);
                visit(*decoder.dictionary());
            } else if (!page->header.is_coded()) {
                visit(*decoder.decode(*page).values);
            }
        }
    }

    const rewrite::detail::StoredFile* file_;
    const Probe* probe_;
    const Query* query_;
    const SearchLayout* layout_;
    const FileShape* shape_;
    parquet::ParquetFileReader* reader_ = nullptr;
    std::shared_ptr<parquet::FileMetaData> footer_;
    std::vector<std::vector<Leaf>> leaves_;  ///< For each of the query's columns.
    Hits hits_;
};

}  // namespace dredge::trace::detail
