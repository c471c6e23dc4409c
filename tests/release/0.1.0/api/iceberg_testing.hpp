#pragma once

#include <dredge/testing/iceberg_catalog.hpp>
#include <dredge/testing/iceberg_manifests.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "iceberg_cleanup.hpp"

namespace pin {

PIN_FIELDS(testing::IcebergTableSpec, FIELD(columns, std::vector<std::pair<std::string, std::string>>),
           FIELD(partitioning, std::vector<std::pair<std::string, int>>), FIELD(properties, TextMap),
           FIELD(avro, testing::AvroFileOptions));
PIN_FIELDS(testing::IcebergCommit, FIELD(add, std::vector<iceberg::ContentFile>), FIELD(remove, Names),
           FIELD(branch, std::string));

inline void mock_catalogs() {
    using enum testing::CommitFault;
    enumerators({none, conflict, conflict_after, lost_request, lost_reply, accepted_and_ignored});

    using Mock = testing::MockCatalog<OwnFs>;
    static_assert(std::same_as<Mock::Rule, std::function<testing::CommitFault(int)>>);
    returns<Mock>(testing::MockCatalog(fs));
    const Mock mock(fs, given<Mock::Rule>());
    catalog_members(mock);
    returns<int>(mock.commits());
    returns<Names>(testing::check_catalog_laws(given<OwnCatalog>(), string));
}

inline void iceberg_writing(const Names& paths) {
    using Writer = testing::IcebergTableWriter<OwnFs>;
    static_assert(std::same_as<Writer::Json, nlohmann::json>);
    returns<Writer>(testing::IcebergTableWriter(fs, clock, string));
    const Writer writer(fs, clock, string, given<testing::IcebergTableSpec>());
    returns<iceberg::Table>(writer.table());
    writer.edit([](Writer::Json& /*document*/) {});
    writer.set_ref(string, "tag", number);
    writer.set_ref(string, "tag", number, given<Writer::Json>());
    returns<std::int64_t>(writer.commit(given<testing::IcebergCommit>()));
    returns<std::int64_t>(writer.append(paths));
    returns<std::int64_t>(writer.append(paths, paths));
    returns<std::int64_t>(writer.append(paths, paths, string));
    returns<std::string>(testing::encode_iceberg_value(given<iceberg::Type>(), given<iceberg::Value>()));
}

}  // namespace pin
