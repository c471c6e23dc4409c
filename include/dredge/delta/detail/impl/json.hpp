#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/size.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/json.hpp>

#include <cstddef>

namespace dredge::delta {

DREDGE_INLINE JsonValue as_json(const Snapshot& snapshot) {
    SizeSpread spread;
    std::size_t with_vectors = 0;
    for (const DataFile& file : snapshot.files) {
        spread.add(file.bytes);
        with_vectors += file.deletion_vector == nullptr ? 0 : 1;
    }
    const Protocol& protocol = snapshot.protocol;
    JsonValue sizes = JsonValue::array();
    for (const SizeSpread::Band& band : spread.bands) {
        sizes.push_back({{"from_bytes", band.from_bytes}, {"files", band.files}, {"bytes", band.bytes}});
    }
    return {{"version", snapshot.version},
            {"files", snapshot.files.size()},
            {"bytes", snapshot.bytes()},
            {"files_with_deletion_vectors", with_vectors},
            {"id", snapshot.metadata.id},
            {"protocol",
             {{"min_reader_version", protocol.min_reader_version},
              {"min_writer_version", protocol.min_writer_version},
              {"reader_features", protocol.reader_features},
              {"writer_features", protocol.writer_features}}},
            {"partition_columns", snapshot.metadata.partition_columns},
            {"properties", snapshot.metadata.properties},
            {"file_sizes", sizes}};
}

DREDGE_INLINE JsonValue as_json(const Versions& report) {
    JsonValue versions = JsonValue::array();
    for (const VersionStatus& status : report.versions) {
        versions.push_back({{"version", status.version},
                            {"timestamp", status.timestamp ? JsonValue(format_time(*status.timestamp)) : JsonValue()},
                            {"readable", status.readable()},
                            {"reason", status.readable() ? JsonValue() : JsonValue(status.problem)},
                            {"missing_files", status.missing_files}});
    }
    return {{"versions", versions}};
}

}  // namespace dredge::delta
