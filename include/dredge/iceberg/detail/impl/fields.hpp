#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/metadata/field_tree.hpp>
#include <dredge/iceberg/scan/fields.hpp>

#include <string>
#include <vector>

namespace dredge::iceberg {

DREDGE_INLINE std::vector<Field> fields_of(const Table& table, std::int32_t schema_id) {
    const auto& documents = table.metadata().schema_documents;
    const auto found = documents.find(schema_id);
    if (found == documents.end()) {
        throw Error(ErrorKind::not_found, table.metadata_file(),
                    "the table has no schema " + std::to_string(schema_id));
    }
    return detail::FieldTreeParser(table).parse(found->second);
}

}  // namespace dredge::iceberg
