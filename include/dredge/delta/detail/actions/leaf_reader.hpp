#pragma once

#include <dredge/delta/detail/actions/checkpoint_leaves.hpp>
#include <dredge/delta/detail/checkpoint/leaf_values.hpp>

#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

// Checkpoints are read a column at a time, below Arrow's nested arrays. Assembling those costs more
// than decoding, and most of a checkpoint's columns are null in nearly every row.
namespace dredge::delta::detail {

/// The index of the file's column for `leaf`, if it has one. Wrapper names vary between writers.
inline std::optional<int> find_column(const parquet::SchemaDescriptor& schema, const Leaf& leaf) {
    const parquet::schema::Node* node = schema.group_node();
    const auto as_group = [&] { return static_cast<const parquet::schema::GroupNode*>(node); };
    for (const std::string& name : leaf.path) {
        const int field = node->is_group() ? as_group()->FieldIndex(name) : -1;
        if (field < 0) {
            return std::nullopt;
        }
        node = as_group()->field(field).get();
    }
    bool wants_second = leaf.shape == LeafShape::map_value;
    while (node->is_group() && as_group()->field_count() != 0) {
        const bool takes_second = wants_second && as_group()->field_count() > 1;
        wants_second = wants_second && !takes_second;
        node = as_group()->field(takes_second ? 1 : 0).get();
    }
    // `ColumnIndex` would first spell out the node's path, which costs more than this search.
    for (int index = 0; index < schema.num_columns() && !wants_second; ++index) {
        if (schema.Column(index)->schema_node().get() == node) {
            return index;
        }
    }
    return std::nullopt;
}

/// Reads one column of a row group as a `Leaf`, whichever fields its writer marked as required.
/// A column that the file lacks reads as null. Failures are Parquet's exceptions.
class LeafReader {
public:
    LeafReader(parquet::RowGroupReader& group, const Leaf& leaf) : leaf_(&leaf) {
        const parquet::SchemaDescriptor& schema = *group.metadata()->schema();
        if (const auto index = find_column(schema, leaf)) {
            check_type(*schema.Column(*index));
            map_levels(*schema.Column(*index));
            reader_ = group.Column(*index);
            batch_slots_ =
                static_cast<std::size_t>(std::clamp<std::int64_t>(group.metadata()->num_rows(), 64, most_batch_slots));
            definition_.resize(batch_slots_);
            repetition_.resize(batch_slots_);
            leaf.type == parquet::Type::BYTE_ARRAY ? texts_.resize(batch_slots_) : numbers_.resize(batch_slots_);
        } else if (leaf.shape == LeafShape::map_value && find_column(schema, {.path = leaf.path})) {
            throw parquet::ParquetException(leaf.path.back() + " is not a map");
        }
    }

    [[nodiscard]] bool exists() const { return reader_ != nullptr; }

    /// The next `rows` rows. With `keep`, only the rows whose flag in it is set.
    LeafValues read(std::size_t rows, std::span<const char> keep = {}) {
        LeafValues out;
        if (!exists()) {
            out.definition.resize(keep.empty() ? rows : rows - static_cast<std::size_t>(std::ranges::count(keep, 0)));
            out.repetition.resize(leaf_->repeats() ? out.definition.size() : 0);
            return out;
        }
        out.definition.reserve(rows);
        std::size_t started = 0;
        while ((started < rows || leaf_->repeats()) && (slot_ < slots_ || refill())) {
            if (values_read_ == 0 && !leaf_->repeats() && keep.empty()) {
                started += take_nulls(rows - started, out);
                continue;
            }
            const bool starts_row = !leaf_->repeats() || repetition_[slot_] == 0;
            if (starts_row && started == rows) {
                break;
            }
            started += starts_row ? 1 : 0;
            take_slot(started != 0 && (keep.empty() || keep[started - 1] != 0), out);
        }
        if (started != rows) {
            throw parquet::ParquetException("a column has fewer rows than its row group");
        }
        return out;
    }

private:
    static constexpr std::int64_t most_batch_slots = 4096;

    static int depth_of(const parquet::ColumnDescriptor& column) {
        int depth = 0;
        for (const auto* node = column.schema_node().get(); node->parent() != nullptr; node = node->parent()) {
            ++depth;
        }
        return depth;
    }

    void check_type(const parquet::ColumnDescriptor& column) const {
        const auto is_integer = [](auto type) { return type == parquet::Type::INT32 || type == parquet::Type::INT64; };
        const auto type = column.physical_type();
        const bool fits = type == leaf_->type || (is_integer(type) && is_integer(leaf_->type));
        const bool nests_alike = leaf_->repeats() || std::cmp_equal(depth_of(column), leaf_->path.size());
        if (!fits || !nests_alike || column.max_repetition_level() != (leaf_->repeats() ? 1 : 0)) {
            throw parquet::ParquetException("column " + column.path()->ToDotString() + " has the wrong type");
        }
    }

    /// Our level is how many nodes on the way to the value are there; the file counts only optional ones.
    void map_levels(const parquet::ColumnDescriptor& column) {
        std::vector<const parquet::schema::Node*> nodes;
        for (const auto* node = column.schema_node().get(); node->parent() != nullptr; node = node->parent()) {
            nodes.insert(nodes.begin(), node);
        }
        for (std::size_t depth = 0; depth < nodes.size(); ++depth) {
            if (!nodes[depth]->is_required()) {
                levels_.push_back(static_cast<std::int16_t>(
                    std::min<std::size_t>(depth, static_cast<std::size_t>(leaf_->value_level() - 1))));
            }
        }
        levels_.push_back(leaf_->value_level());
    }

    bool refill() {
        switch (reader_->type()) {
            case parquet::Type::BYTE_ARRAY: fill<parquet::ByteArrayType>(texts_.data()); break;
            case parquet::Type::INT64: fill<parquet::Int64Type>(numbers_.data()); break;
            case parquet::Type::INT32: fill_widened<parquet::Int32Type>(); break;
            default: fill_widened<parquet::BooleanType>(); break;
        }
        slot_ = 0;
        value_ = 0;
        return slots_ != 0;
    }

    template <class Type>
    void fill(typename Type::c_type* values) {
        auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(*reader_);
        slots_ = static_cast<std::size_t>(reader.ReadBatch(static_cast<std::int64_t>(batch_slots_), definition_.data(),
                                                           repetition_.data(), values, &values_read_));
        const auto levels = std::span(definition_).first(slots_);
        const auto top = static_cast<std::int16_t>(levels_.size() - 1);
        std::uint16_t highest = 0;
        std::int64_t values_promised = 0;
        for (const std::int16_t level : levels) {
            highest = std::max(highest, static_cast<std::uint16_t>(level));
            values_promised += level == top ? 1 : 0;
        }
        if (highest > top || values_promised != values_read_) {
            throw parquet::ParquetException("a page's levels do not match its values");
        }
        all_absent_ = highest == 0;
    }

    template <class Type>
    void fill_widened() {
        const auto narrow = std::make_unique<typename Type::c_type[]>(batch_slots_);
        fill<Type>(narrow.get());
        std::copy_n(narrow.get(), values_read_, numbers_.begin());
    }

    /// The fast path through a batch that has no values.
    std::size_t take_nulls(std::size_t wanted, LeafValues& out) {
        const std::size_t count = std::min(wanted, slots_ - slot_);
        const std::size_t first = out.definition.size();
        out.definition.resize(first + count, levels_.front());
        for (std::size_t i = 0; i < count && !all_absent_; ++i) {
            out.definition[first + i] = levels_[static_cast<std::size_t>(definition_[slot_ + i])];
        }
        slot_ += count;
        return count;
    }

    void take_slot(bool keep, LeafValues& out) {
        const std::int16_t level = levels_[static_cast<std::size_t>(definition_[slot_])];
        const bool has_value = level == levels_.back();
        if (keep) {
            out.definition.push_back(level);
            if (leaf_->repeats()) {
                out.repetition.push_back(repetition_[slot_]);
            }
            if (has_value && leaf_->type == parquet::Type::BYTE_ARRAY) {
                out.add_text({reinterpret_cast<const char*>(texts_[value_].ptr), texts_[value_].len});
            } else if (has_value) {
                out.numbers.push_back(numbers_[value_]);
            }
        }
        value_ += has_value ? 1 : 0;
        ++slot_;
    }

    const Leaf* leaf_;
    std::shared_ptr<parquet::ColumnReader> reader_;
    std::vector<std::int16_t> levels_;  // Ours, by the file's.
    std::size_t batch_slots_ = 0;
    std::vector<std::int16_t> definition_;
    std::vector<std::int16_t> repetition_;
    std::vector<std::int64_t> numbers_;
    std::vector<parquet::ByteArray> texts_;
    std::int64_t values_read_ = 0;
    std::size_t slots_ = 0;
    std::size_t slot_ = 0;
    std::size_t value_ = 0;
    bool all_absent_ = false;
};

}  // namespace dredge::delta::detail
