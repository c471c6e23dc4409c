#pragma once

#include <dredge/codec/detail/meaning/type_notes.hpp>

#include <memory>
#include <string>
#include <string_view>

// Arrow cannot say that a row lacks a column, as opposed to holding a null in it. A stream that must say so
// has one more column: a struct with a flag for each of the others, which is true where the row lacks it.
namespace dredge::detail {

inline constexpr std::string_view absences_name = "dredge:absent";

inline std::shared_ptr<arrow::Field> absences_field(const arrow::FieldVector& columns) {
    arrow::FieldVector flags;
    for (const auto& column : columns) {
        flags.push_back(arrow::field(column->name(), arrow::boolean()));
    }
    return with_note(arrow::field(std::string(absences_name), arrow::struct_(flags)), absences_name, "true");
}

inline bool holds_absences(const arrow::Field& field) { return !note_of(field, absences_name).empty(); }

}  // namespace dredge::detail
