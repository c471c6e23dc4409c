#pragma once

#include <dredge/core/detail/short_text.hpp>
#include <dredge/merge/detail/chunk.hpp>

#include <arrow/array/builder_base.h>
#include <arrow/array/util.h>
#include <arrow/util/bitmap_ops.h>

#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

// Builds an output batch by copying a base batch in runs, and patching in the rows that changed.
namespace dredge::detail::columnar {

/// What becomes of the rows of a base batch. Those that it does not name are kept.
struct Edits {
    std::int64_t base_rows = 0;
    std::vector<std::uint32_t> drops{};    ///< Ascending.
    std::vector<std::uint32_t> targets{};  ///< Ascending positions in the output, that is, after the drops.
    std::vector<Version> versions{};       ///< One for each target.

    /// Rows must come in ascending order.
    void replace(std::uint32_t row, const Version& version) {
        targets.push_back(row - static_cast<std::uint32_t>(drops.size()));
        versions.push_back(version);
    }

    [[nodiscard]] std::int64_t output_rows() const { return base_rows - std::ssize(drops); }
};

/// Splices one column. A base of nulls has no buffers, and stands for a column that the base lacks.
class Splice {
    using Kind = ColumnView::Kind;
    using Buffer = std::shared_ptr<arrow::Buffer>;

public:
    /// `cells` has one for each target, or none if the column only loses rows.
    Splice(const ColumnView& base, const Edits& edits, std::span<const Cell> cells)
        : base_(base), edits_(edits), cells_(cells), rows_(edits.output_rows()) {}

    [[nodiscard]] std::shared_ptr<arrow::ArrayData> run(const std::shared_ptr<arrow::DataType>& type) const {
        ColumnView shape;
        shape.describe(*storage_type(type));
        if (shape.is_fixed_width()) {
            return arrow::ArrayData::Make(type, rows_,
                                          {validity(), fixed_values(static_cast<std::size_t>(shape.width))});
        }
        if (shape.kind == Kind::boolean) {
            const auto value_of = [](Cell cell) { return !cell.is_null() && cell.column->boolean(cell.row); };
            return arrow::ArrayData::Make(type, rows_, {validity(), bitmap(base_.values, false, value_of)});
        }
        if (shape.kind == Kind::bytes) {
            return shape.width == 4 ? byte_strings<std::int32_t>(type) : byte_strings<std::int64_t>(type);
        }
        return with_builder(type);
    }

private:
    [[gnu::always_inline]] void prefetch_ahead_of(std::size_t i) const {
        const Cell& cell = cells_[std::min(i + (2 * prefetch_distance), cells_.size() - 1)];
        if (cell.column != nullptr) {
            cell.column->prefetch(cell.row);
        }
    }

    static Buffer allocate(std::size_t bytes) {
        return unwrap(arrow::AllocateBuffer(static_cast<std::int64_t>(bytes)), "", ErrorKind::limit_exceeded);
    }

    /// Calls `copy(base row, output row, count)` for each run between drops.
    template <class Copy>
    void for_each_kept_run(Copy copy) const {
        std::int64_t first = 0;
        for (std::size_t i = 0; i <= edits_.drops.size(); ++i) {
            const std::int64_t end = i < edits_.drops.size() ? edits_.drops[i] : edits_.base_rows;
            if (end > first) {
                copy(first, first - static_cast<std::int64_t>(i), end - first);
            }
            first = end + 1;
        }
    }

    /// Goes through the output in order: `copy(base row, output row, count)` for untouched runs, and
    /// `patch(i, output row)` for `cells_[i]`.
    template <class Copy, class Patch>
    void for_each_piece(Copy copy, Patch patch) const {
        std::size_t next = 0;
        for_each_kept_run([&](std::int64_t from, std::int64_t to, std::int64_t count) {
            const std::int64_t shift = from - to;
            const std::int64_t end = to + count;
            for (; next < cells_.size() && edits_.targets[next] < end; ++next) {
                const std::int64_t target = edits_.targets[next];
                if (target > to) {
                    copy(to + shift, to, target - to);
                }
                patch(next, target);
                to = target + 1;
            }
            if (end > to) {
                copy(to + shift, to, end - to);
            }
        });
    }

    template <class BitOf>
    Buffer bitmap(const std::uint8_t* base_bits, bool fill, BitOf bit_of) const {
        const auto bytes = static_cast<std::size_t>(arrow::bit_util::BytesForBits(rows_));
        Buffer buffer = allocate(bytes);
        std::uint8_t* bits = buffer->mutable_data();
        std::memset(bits, fill ? 0xFF : 0, bytes);
        if (base_bits != nullptr) {
            for_each_kept_run([&](std::int64_t from, std::int64_t to, std::int64_t count) {
                arrow::internal::CopyBitmap(base_bits, base_.start + from, count, bits, to);
            });
        }
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            arrow::bit_util::SetBitTo(bits, edits_.targets[i], bit_of(cells_[i]));
        }
        return buffer;
    }

    [[nodiscard]] Buffer validity() const {
        const bool keeps_base_nulls = base_.validity != nullptr || (!base_.data && std::ssize(cells_) < rows_);
        if (!keeps_base_nulls && std::ranges::none_of(cells_, &Cell::is_null)) {
            return nullptr;
        }
        return bitmap(base_.validity, base_.data != nullptr, [](Cell cell) { return !cell.is_null(); });
    }

    [[nodiscard]] Buffer fixed_values(std::size_t width) const {
        Buffer buffer = allocate(static_cast<std::size_t>(rows_) * width);
        std::uint8_t* out = buffer->mutable_data();
        for_each_kept_run([&](std::int64_t from, std::int64_t to, std::int64_t count) {
            std::uint8_t* const start = out + (static_cast<std::size_t>(to) * width);
            const std::size_t bytes = static_cast<std::size_t>(count) * width;
            if (base_.data) {
                std::memcpy(start, base_.address(from), bytes);
            } else {
                std::memset(start, 0, bytes);
            }
        });
        // With a constant width, each copy is one load and one store.
        const auto patch_all = [&](auto size) {
            for (std::size_t i = 0; i < cells_.size(); ++i) {
                prefetch_ahead_of(i);
                const auto [column, row] = cells_[i];
                if (column != nullptr && column->kind != Kind::null) {
                    std::memcpy(out + (edits_.targets[i] * size), column->address(row), size);
                }
            }
        };
        switch (width) {
            case 8: patch_all(std::integral_constant<std::size_t, 8>{}); break;
            case 4: patch_all(std::integral_constant<std::size_t, 4>{}); break;
            default: patch_all(width);
        }
        return buffer;
    }

    [[nodiscard]] bool keeps_every_length(std::span<const std::string_view> patches) const {
        if (!base_.data || base_.data->offset != 0 || base_.offset(0) != 0 || !edits_.drops.empty()) {
            return false;
        }
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            if (patches[i].size() != base_.bytes(edits_.targets[i]).size()) {
                return false;
            }
        }
        return true;
    }

    /// Ids, codes and times have one length, so the base's offsets serve, and its text is copied in one go.
    [[nodiscard]] std::shared_ptr<arrow::ArrayData> overwritten(const std::shared_ptr<arrow::DataType>& type,
                                                                std::span<const std::string_view> patches) const {
        const auto bytes = static_cast<std::size_t>(base_.offset(rows_));
        const Buffer values = allocate(bytes);
        std::copy_n(base_.values, bytes, values->mutable_data());
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            prefetch_text(patches[i + prefetch_distance]);
            copy_text(reinterpret_cast<const std::uint8_t*>(patches[i].data()), patches[i].size(),
                      values->mutable_data() + base_.offset(edits_.targets[i]));
        }
        return arrow::ArrayData::Make(type, rows_, {validity(), base_.data->buffers[1], values});
    }

    template <class Offset>
    [[nodiscard]] std::shared_ptr<arrow::ArrayData> byte_strings(const std::shared_ptr<arrow::DataType>& type) const {
        std::vector<std::string_view> patches(cells_.size() + prefetch_distance);
        auto most_bytes = static_cast<std::size_t>(base_.data ? base_.offset(edits_.base_rows) - base_.offset(0) : 0);
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            prefetch_ahead_of(i);
            patches[i] = cells_[i].is_null() ? std::string_view() : cells_[i].column->bytes(cells_[i].row);
            most_bytes += patches[i].size();
        }
        if (keeps_every_length(patches)) {
            return overwritten(type, patches);
        }
        if (most_bytes > static_cast<std::size_t>(std::numeric_limits<Offset>::max())) {
            throw Error(ErrorKind::limit_exceeded, "",
                        "one batch of a column would hold over 2 GiB of text; use large_string");
        }
        const Buffer offset_buffer = allocate(static_cast<std::size_t>(rows_ + 1) * sizeof(Offset));
        const Buffer value_buffer = allocate(most_bytes);
        auto* const offsets = offset_buffer->mutable_data_as<Offset>();
        auto* const values = value_buffer->mutable_data_as<char>();
        const Offset* const base_offsets = base_.data ? base_.data->GetValues<Offset>(1) : nullptr;
        Offset size = 0;
        const auto copy = [&](std::int64_t from, std::int64_t to, std::int64_t count) {
            if (base_offsets == nullptr) {
                std::fill_n(offsets + to, count, size);
                return;
            }
            const Offset first = base_offsets[from];
            const Offset length = base_offsets[from + count] - first;
            for (std::int64_t i = 0; i < count; ++i) {
                offsets[to + i] = base_offsets[from + i] - first + size;
            }
            std::copy_n(reinterpret_cast<const char*>(base_.values) + first, length, values + size);
            size += length;
        };
        for_each_piece(copy, [&](std::size_t i, std::int64_t to) {
            prefetch_text(patches[i + prefetch_distance]);
            offsets[to] = size;
            std::ranges::copy(patches[i], values + size);
            size += static_cast<Offset>(patches[i].size());
        });
        offsets[rows_] = size;
        return arrow::ArrayData::Make(type, rows_,
                                      {validity(), offset_buffer, arrow::SliceBuffer(value_buffer, 0, size)});
    }

    [[nodiscard]] std::shared_ptr<arrow::ArrayData> with_builder(const std::shared_ptr<arrow::DataType>& type) const {
        const auto builder = unwrap(arrow::MakeBuilder(without_extensions(type)), "", ErrorKind::unsupported);
        std::unordered_map<const ColumnView*, arrow::ArraySpan> spans;
        const auto append = [&](const ColumnView* column, std::int64_t row, std::int64_t count) {
            const bool is_null = column == nullptr || column->kind == Kind::null;
            check(is_null
                      ? builder->AppendNulls(count)
                      : builder->AppendArraySlice(spans.try_emplace(column, *column->data).first->second, row, count),
                  "", ErrorKind::limit_exceeded);
        };
        for_each_piece([&](std::int64_t from, std::int64_t /*to*/, std::int64_t count) { append(&base_, from, count); },
                       [&](std::size_t i, std::int64_t /*to*/) { append(cells_[i].column, cells_[i].row, 1); });
        return relabelled(unwrap(builder->Finish(), "", ErrorKind::limit_exceeded)->data(), type);
    }

    /// Arrow has no builder for an extension type, so its storage is built and then labelled.
    static std::shared_ptr<arrow::DataType> without_extensions(const std::shared_ptr<arrow::DataType>& type) {
        return with_field_types(storage_type(type), without_extensions);
    }

    const ColumnView& base_;
    const Edits& edits_;
    std::span<const Cell> cells_;
    std::int64_t rows_;
};

/// Applies `edits` to `base`. Without a base, every row must be a target.
inline Batch splice(const Layout& layout, const Chunk* base, const Edits& edits) {
    const ColumnView nulls;
    arrow::ArrayDataVector columns;
    std::vector<Cell> cells;
    for (std::size_t i = 0; i < layout.output->fields().size(); ++i) {
        const ColumnView& stored = base != nullptr ? *base->column(i) : nulls;
        // A row that replaces another has the same key.
        cells.resize(base != nullptr && layout.is_key(layout.columns[i]) ? 0 : edits.versions.size());
        bool is_untouched = stored.data && edits.drops.empty();
        for (std::size_t patch = 0; patch < cells.size(); ++patch) {
            cells[patch] = edits.versions[patch].cell(i);
            // A partial change leaves most columns to the base.
            is_untouched = is_untouched && cells[patch] == Cell{&stored, edits.targets[patch]};
        }
        columns.push_back(is_untouched ? stored.data
                                       : Splice(stored, edits, cells).run(layout.schema->fields()[i]->type()));
    }
    return arrow::RecordBatch::Make(layout.output, edits.output_rows(), std::move(columns));
}

}  // namespace dredge::detail::columnar
