#pragma once

#include <dredge/codec/common_schema.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>
#include <dredge/codec/detail/meaning/respelling.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/core/detail/linkage.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge {

DREDGE_INLINE std::shared_ptr<arrow::Schema> common_schema(std::span<const BatchStream> inputs) {
    return detail::common_footer(detail::common_fields(inputs), inputs).schema();
}

DREDGE_INLINE BatchStream with_schema(const BatchStream& input, const std::shared_ptr<arrow::Schema>& schema) {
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

DREDGE_INLINE BatchStream chain_streams(std::string name, std::vector<BatchStream> parts, std::size_t threads) {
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
