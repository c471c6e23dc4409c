#pragma once

#include <dredge/codec/detail/json_values.hpp>
#include <dredge/codec/detail/meaning/respelling.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/merge/detail/keys.hpp>
#include <dredge/merge/detail/layout.hpp>
#include <dredge/merge/policy.hpp>

#include <optional>
#include <string>
#include <vector>

namespace dredge::detail::columnar {

/// How many rows ahead a loop asks for what it will need from memory.
inline constexpr std::size_t prefetch_distance = 16;

/// Even a short text often lies across two cache lines.
[[gnu::always_inline]] inline void prefetch_text(std::string_view text) {
    __builtin_prefetch(text.data());
    __builtin_prefetch(text.data() + text.size());
}

enum class BatchRole : std::uint8_t {
    base,
    whole,    ///< Whole records: a column that the batch lacks is null.
    partial,  ///< A column that the batch lacks is left alone.
    deletes,  ///< Every row is a delete.
};

/// A batch on its way into a merge.
struct Input {
    Batch batch;  ///< Null at the end.
    BatchRole role = BatchRole::base;
    std::string file{};
    std::int64_t first_row = 0;  ///< In `file`, for messages.
};

using InputCursor = std::function<Input()>;

inline InputCursor inputs_of(const BatchStream& stream, BatchRole role) {
    return [next = in_small_batches(stream), role, file = stream.name(), rows = std::int64_t{0}]() mutable {
        Input input{next(), role, file, rows};
        rows += input.batch ? input.batch->num_rows() : 0;
        return input;
    };
}

inline Cell descend(Cell cell, const ColumnName& name) {
    for (const std::size_t child : name.path) {
        cell = cell.child(child);
    }
    return cell;
}

/// An input batch in the merge's own types, with its keys hashed and its deletes found.
class Chunk {
public:
    Chunk(Input input, const Layout& layout) : input_(std::move(input)), layout_(layout) {
        conform();
        find_absences();
        hash_keys();
        find_deletes();
    }

    [[nodiscard]] const Input& input() const { return input_; }
    [[nodiscard]] std::size_t size() const { return lives_.size(); }
    [[nodiscard]] const Keys& keys() const { return keys_; }
    [[nodiscard]] const std::vector<KeyState>& lives() const { return lives_; }
    [[nodiscard]] std::vector<KeyState>& lives() { return lives_; }

    /// Null if the column is absent.
    [[nodiscard]] const ColumnView* column(std::size_t i) const { return columns_[i]; }

    /// It has no column if the batch or this row lacks that.
    [[nodiscard]] Cell cell(std::size_t column, std::int64_t row) const {
        if (!absences_.empty() && absences_[column] && is_marked(cell(*absences_[column], row), "")) [[unlikely]] {
            return {nullptr, row};
        }
        return {columns_[column], row};
    }

    /// Rethrows what a rule threw, saying which file and key it was about.
    [[noreturn]] void blame(std::int64_t row, const Error& error) const {
        std::string key;
        for (const ColumnName& name : layout_.keys) {
            key += (key.empty() ? "" : ", ") + name.name + "=";
            const Cell part = cell(name, row);
            json_values::append_value(key, *part.column, part.row);
        }
        throw Error(error.kind(), input_.file, "for the key " + in_quotes(key) + ", " + error.message());
    }

private:
    [[nodiscard]] Cell cell(const ColumnName& name, std::int64_t row) const {
        return descend({columns_[name.column], row}, name);
    }

    /// Leaves in `input_` the columns that the batch has, cast.
    void conform() {
        arrow::FieldVector fields;
        arrow::ArrayVector arrays;
        views_.resize(layout_.columns.size());
        for (std::size_t i = 0; i < views_.size(); ++i) {
            const auto& field = layout_.schema->fields()[i];
            const auto array = input_.batch->GetColumnByName(field->name());
            columns_.push_back(array || input_.role != BatchRole::partial ? &views_[i] : nullptr);
            if (array) {
                fields.push_back(field);
                arrays.push_back(cast_to(array, *field, input_.file));
                views_[i] = ColumnView(arrays.back()->data());
            }
        }
        input_.batch = arrow::RecordBatch::Make(arrow::schema(fields), input_.batch->num_rows(), arrays);
    }

    void find_absences() {
        if (input_.role != BatchRole::partial || !layout_.absences || columns_[*layout_.absences] == nullptr) {
            return;
        }
        const arrow::FieldVector& flags = layout_.schema->fields()[*layout_.absences]->type()->fields();
        for (const ColumnName& column : layout_.columns) {
            auto& place = absences_.emplace_back();
            if (const auto flag = find_field(flags, column.name); flag != flags.end()) {
                place = {column.name, *layout_.absences, {static_cast<std::size_t>(flag - flags.begin())}};
            }
        }
    }

    void hash_keys() {
        const std::int64_t rows = input_.batch->num_rows();
        std::vector<Cell> parts;
        for (const ColumnName& key : layout_.keys) {
            const ColumnView& view = views_[key.column];
            const bool may_be_null =
                view.validity != nullptr || view.kind == ColumnView::Kind::null || !key.path.empty();
            for (std::int64_t row = 0; may_be_null && row < rows; ++row) {
                if (cell(key, row).is_null()) {
                    throw Error(ErrorKind::invalid_argument, input_.file,
                                "the key column " + in_quotes(key.name) + " is null in row " +
                                    std::to_string(input_.first_row + row + 1));
                }
            }
            parts.push_back(cell(key, 0));
        }
        keys_.assign(parts, rows, layout_.keys.size() == 1 && layout_.keys[0].path.empty());
    }

    void find_deletes() {
        lives_.assign(static_cast<std::size_t>(input_.batch->num_rows()),
                      input_.role == BatchRole::deletes ? KeyState::deleted : KeyState::live);
        if (input_.role == BatchRole::base && !layout_.drops_marked_base_rows) {
            return;
        }
        for (const MarkerColumn& marker : layout_.markers) {
            for (std::size_t row = 0; views_[marker.column.column].data && row < size(); ++row) {
                if (is_marked(cell(marker.column, static_cast<std::int64_t>(row)), marker.value)) {
                    lives_[row] = KeyState::deleted;
                }
            }
        }
        for (const MarkerColumn& marker : layout_.markers) {
            if (marker.is_wary && input_.role != BatchRole::base && views_[marker.column.column].data) {
                refuse_near_misses(marker);
            }
        }
    }

    void refuse_near_misses(const MarkerColumn& marker) const {
        for (std::int64_t row = 0; row < std::ssize(lives_); ++row) {
            const Cell value = cell(marker.column, row);
            if (lives_[static_cast<std::size_t>(row)] != KeyState::live || value.is_null() ||
                value.column->kind != ColumnView::Kind::bytes) {
                continue;
            }
            const std::string_view text = value.column->bytes(value.row);
            if (std::ranges::equal(trim(text), marker.value, {}, to_lower, to_lower)) {
                blame(row,
                      Error(ErrorKind::invalid_argument, "",
                            in_quotes(marker.column.name) + " is " + in_quotes(text) + ", but a delete is marked " +
                                in_quotes(marker.value) + "; if both mark one, name both"));
            }
        }
    }

    static bool is_marked(Cell cell, std::string_view marker) {
        using Kind = ColumnView::Kind;
        switch (cell.is_null() ? Kind::null : cell.column->kind) {
            case Kind::boolean: return cell.column->boolean(cell.row) == (marker != "false" && marker != "0");
            case Kind::bytes: return cell.column->bytes(cell.row) == (marker.empty() ? "true" : marker);
            case Kind::signed_integer:
                return cell.column->signed_integer(cell.row) == parse_integer<std::int64_t>(marker);
            case Kind::unsigned_integer:
                return cell.column->unsigned_integer(cell.row) == parse_integer<std::uint64_t>(marker);
            default: return false;
        }
    }

    Input input_;
    const Layout& layout_;
    std::vector<ColumnView> views_;
    std::vector<const ColumnView*> columns_;
    std::vector<std::optional<ColumnName>> absences_;  ///< For each column, its flag; or empty if no row lacks one.
    Keys keys_;
    std::vector<KeyState> lives_;
};

/// The state of a key: a row of a chunk or, if `cells` is set, a mix of rows that ends with that one.
struct Version {
    const Chunk* chunk = nullptr;
    Cell* cells = nullptr;
    std::uint32_t row = 0;
    KeyState life = KeyState::live;

    [[nodiscard]] Cell cell(std::size_t column) const {
        return cells != nullptr ? cells[column] : chunk->cell(column, row);
    }
    [[nodiscard]] bool is_delete() const { return life != KeyState::live; }
};

}  // namespace dredge::detail::columnar
