#pragma once

#include <dredge/merge/detail/chunk.hpp>
#include <dredge/merge/detail/splice.hpp>

#include <arrow/array/util.h>

#include <cmath>
#include <deque>
#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

namespace dredge::detail::columnar {

/// A growing column of the values that a rule computed, such as sums.
class ComputedColumn {
    using Kind = ColumnView::Kind;

public:
    explicit ComputedColumn(const std::shared_ptr<arrow::DataType>& type) {
        view_.describe(*storage_type(type));
        view_.data = arrow::ArrayData::Make(type, 0);
        if (view_.kind == Kind::bytes) {
            view_.width = sizeof(std::int64_t);
        }
    }

    /// Throws if `value`, which is not null, does not fit the column's type.
    Cell append(const ArrowValue& value) {
        switch (view_.kind) {
            case Kind::boolean: append_boolean(value.as<bool>()); break;
            case Kind::signed_integer:
                append_integer<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(value);
                break;
            case Kind::unsigned_integer:
                append_integer<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(value);
                break;
            case Kind::floating: append_floating(value.as<double>()); break;
            case Kind::decimal: append_decimal(value); break;
            case Kind::bytes:
                values_ += value.as<std::string_view>();
                offsets_.push_back(std::ssize(values_));
                view_.offsets = reinterpret_cast<const std::uint8_t*>(offsets_.data());
                break;
            default: throw_wrong_type("compute a value of this type");
        }
        view_.values = reinterpret_cast<const std::uint8_t*>(values_.data());
        return {&view_, size_++};
    }

private:
    template <class Number>
    void append_raw(Number number) {
        values_.append(reinterpret_cast<const char*>(&number), sizeof number);
    }

    void append_boolean(bool value) {
        values_.resize(static_cast<std::size_t>(size_ / 8) + 1);
        arrow::bit_util::SetBitTo(reinterpret_cast<std::uint8_t*>(values_.data()), size_, value);
    }

    template <class... Integers>
    void append_integer(const ArrowValue& value) {
        ((view_.width == sizeof(Integers) ? append_raw(value.as<Integers>()) : void()), ...);
    }

    void append_floating(double value) {
        switch (view_.width) {
            case 8: append_raw(value); break;
            case 4: append_raw(merging::converted<float>(value)); break;
            default:
                const auto half = arrow::util::Float16::FromDouble(value);
                if (half.is_infinity() && std::isfinite(value)) {
                    merging::fail_to_fit({});
                }
                append_raw(half.bits());
        }
    }

    void append_decimal(const ArrowValue& value) {
        const auto& type = static_cast<const arrow::DecimalType&>(*storage_type(view_.data->type));
        const auto* given = std::get_if<Decimal>(&value.data());
        const Decimal decimal = given != nullptr ? *given : Decimal{value.as<std::int64_t>(), 0};
        const auto scaled = decimal.unscaled.Rescale(decimal.scale, type.scale());
        if (!scaled.ok() || !scaled->FitsInPrecision(type.precision())) {
            throw Error(ErrorKind::limit_exceeded, "",
                        "a result does not fit " + type.ToString() + "; use a wider type");
        }
        values_.append(reinterpret_cast<const char*>(scaled->native_endian_bytes()),
                       static_cast<std::size_t>(view_.width));
    }

    ColumnView view_;
    std::string values_;
    std::vector<std::int64_t> offsets_{0};
    std::int64_t size_ = 0;
};

/// Builds and owns rows whose cells come from several others. It serves one thread.
class Mixer {
public:
    explicit Mixer(const Layout& layout) : layout_(layout), draft_(layout.columns.size()) {}

    /// Starts a row with the cells of `winner`, and those of `loser` where it has none. Returns whether
    /// `loser` gave any.
    bool start(const Version& winner, const Version& loser) {
        bool has_borrowed = false;
        for (std::size_t i = 0; i < draft_.size(); ++i) {
            draft_[i] = winner.cell(i);
            if (draft_[i].column == nullptr && loser.cell(i).column != nullptr) {
                draft_[i] = loser.cell(i);
                has_borrowed = true;
            }
        }
        return has_borrowed;
    }

    /// A value that was read from this same column is pointed at, and any other is copied.
    void set(const ColumnName& place, const ArrowValue& value, const Version& older, const Version& newer) {
        const std::size_t column = place.column;
        const Cell source = value.source();
        if (!place.path.empty()) {
            set_part(place, value);
        } else if (source.column != nullptr && (source == older.cell(column) || source == newer.cell(column))) {
            draft_[column] = source;
        } else if (!value.has_value()) {
            draft_[column] = {&nulls_, 0};
        } else {
            const auto& type = layout_.schema->fields()[column]->type();
            draft_[column] = computed_.try_emplace(column, type).first->second.append(value);
        }
    }

    /// The row that was started, as a version of `anchor`'s key. It overwrites `spare` if that is set.
    Version finish(Version anchor, Cell* spare) {
        anchor.cells =
            spare != nullptr ? spare : std::pmr::polymorphic_allocator<Cell>(&arena_).allocate(draft_.size());
        std::ranges::uninitialized_copy(draft_, std::span(anchor.cells, draft_.size()));
        return anchor;
    }

private:
    using Data = std::shared_ptr<arrow::ArrayData>;

    /// Sets a field inside a struct, by making a new struct. A null struct has no field to set.
    void set_part(const ColumnName& place, const ArrowValue& value) {
        Cell& whole = draft_[place.column];
        if (value.source() != descend(whole, place)) {
            if (Data changed = with_part(whole, place.path, value)) {
                whole = {&structs_.emplace_back(std::move(changed)), 0};
            }
        }
    }

    /// The one row of `whole`, with `value` at `path`; or null if that cannot be set.
    static Data with_part(Cell whole, std::span<const std::size_t> path, const ArrowValue& value) {
        if (whole.is_null()) {
            return nullptr;
        }
        const auto& type = whole.column->data->type;
        arrow::ArrayDataVector parts;
        for (const ColumnView& part : whole.column->children) {
            parts.push_back(part.data->Slice(whole.column->start + whole.row, 1));
        }
        parts[path[0]] = path.size() > 1 ? with_part(whole.child(path[0]), path.subspan(1), value)
                                         : one_value(*storage_type(type)->fields()[path[0]], value);
        return parts[path[0]] ? arrow::ArrayData::Make(type, 1, {nullptr}, parts, 0) : nullptr;
    }

    static Data one_value(const arrow::Field& field, const ArrowValue& value) {
        if (!value.has_value() && !field.nullable()) {
            return nullptr;
        }
        ComputedColumn computed(field.type());
        Cell cell = value.has_value() ? value.source() : Cell{};
        if (value.has_value() && (cell.column == nullptr || !cell.column->data->type->Equals(field.type()))) {
            cell = computed.append(value);
        }
        const Edits only_row{.base_rows = 1, .targets = {0}};
        return Splice(ColumnView(), only_row, {&cell, 1}).run(field.type());
    }

    const Layout& layout_;
    ColumnView nulls_;
    std::vector<Cell> draft_;
    std::map<std::size_t, ComputedColumn> computed_;
    std::deque<ColumnView> structs_;
    std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace dredge::detail::columnar
