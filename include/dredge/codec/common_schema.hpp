#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>
#include <dredge/codec/detail/meaning/respelling.hpp>
#include <dredge/codec/detail/pipeline.hpp>

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

// Brings the rows of several files under one schema without changing what any of them means.
namespace dredge {

/// The columns of all `inputs` in order of first appearance, each in a type that holds all its values,
/// with the file metadata that stays true of their rows together.
///
/// Names match whatever their case. The first input that has a column decides its spelling, its field
/// id and its logical type. Throws `invalid_argument` or `refused`, naming the input and the column,
/// where two meanings clash.
[[nodiscard]] inline std::shared_ptr<arrow::Schema> common_schema(std::span<const BatchStream> inputs) {
    return detail::common_footer(detail::common_fields(inputs), inputs).schema();
}

/// The rows of `input` under `schema`, which is a `common_schema` of it and others. A column that it
/// lacks is null. A value that would not fit, or would be another day in the schema's calendar, is an error.
[[nodiscard]] inline BatchStream with_schema(const BatchStream& input, const std::shared_ptr<arrow::Schema>& schema) {
    return {input.name(), schema, [rows = detail::respelt(input, *schema), schema]() -> detail::Batch {
                const detail::Batch batch = rows.next();
                if (!batch) {
                    return nullptr;
                }
                arrow::ArrayVector columns;
                for (const auto& field : schema->fields()) {
                    const auto given = batch->GetColumnByName(field->name());
                    columns.push_back(detail::cast_to(
                        given ? given : std::make_shared<arrow::NullArray>(batch->num_rows()), *field, rows.name()));
                }
                return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
            }};
}

/// The rows of each of `parts` in turn, under their common schema. Up to `threads` parts are read at once.
[[nodiscard]] inline BatchStream chain_streams(std::string name, std::vector<BatchStream> parts,
                                               std::size_t threads = 0) {
    const auto schema = common_schema(parts);
    const std::size_t count = parts.size();
    const auto open = [schema, parts = std::move(parts)](std::size_t i) -> detail::BatchCursor {
        return [rows = with_schema(parts[i], schema)] { return rows.next(); };
    };
    return {std::move(name), schema,
            detail::concatenate(detail::numbered_parts(count, open),
                                std::clamp<std::size_t>(count, 1, detail::thread_count(threads)))};
}

}  // namespace dredge
