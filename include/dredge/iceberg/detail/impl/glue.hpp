#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/catalogs/glue.hpp>
#include <dredge/iceberg/detail/catalogs/glue_client.hpp>
#include <dredge/iceberg/detail/catalogs/metastores.hpp>
#include <dredge/iceberg/detail/catalogs/namespaces.hpp>

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg {
namespace detail {

/// The members of Glue's `Table` that its `TableInput` lacks.
inline constexpr std::array glue_outputs{"CatalogId",
                                         "CreateTime",
                                         "CreatedBy",
                                         "DatabaseName",
                                         "IcebergTableMetadata",
                                         "IsMaterializedView",
                                         "IsMultiDialectView",
                                         "IsRegisteredWithLakeFormation",
                                         "RLSProperties",
                                         "Status",
                                         "UpdateTime",
                                         "VersionId"};

/// A link is a second name for a table, and counts as none.
inline MetastoreEntry glue_entry(const std::string& database, const Fields& table) {
    MetastoreEntry entry{.name = {{database}, table.text("Name")}};
    if (table.find("TargetTable") != nullptr || table.is_true("IsMaterializedView")) {
        return entry;
    }
    entry.parameters = table.properties("Parameters");
    if (const Json* descriptor = table.find("StorageDescriptor")) {
        const Fields storage = table.child(*descriptor);
        entry.location = storage.text_or("Location");
        entry.input_format = storage.text_or("InputFormat");
        if (const Json* serde = storage.find("SerdeInfo")) {
            entry.serde_parameters = storage.child(*serde).properties("Parameters");
        }
    }
    return entry;
}

inline Json glue_table(const GlueClient& client, const Identifier& name) {
    const JsonDocument reply = client.ask("GetTable", {{"DatabaseName", database_of(name)}, {"Name", name.table}});
    return Fields(reply, client.endpoint()).at("Table");
}

}  // namespace detail

DREDGE_INLINE GluePointer::GluePointer(const std::string& catalog_id, const AwsOptions& options)
    : client_(std::make_shared<detail::GlueClient>(catalog_id, options)) {}

DREDGE_INLINE std::string GluePointer::get(const Identifier& name) const {
    const detail::Json table = detail::glue_table(*client_, name);
    return detail::glue_entry(detail::database_of(name), {table, client_->endpoint()}).metadata_location();
}

DREDGE_INLINE void GluePointer::compare_and_swap(const Identifier& name, const PointerSwap& swap) const {
    detail::Json table = detail::glue_table(*client_, name);
    const detail::Fields fields(table, client_->endpoint());
    const detail::MetastoreEntry entry = detail::glue_entry(detail::database_of(name), fields);
    entry.require_expected(swap);
    const std::string version = fields.text_or("VersionId");
    if (version.empty()) {
        throw Error(ErrorKind::refused, name.text(), "Glue gave no VersionId, so a commit could overwrite another");
    }
    table["Parameters"].update(entry.changes_for(swap));
    for (const char* member : detail::glue_outputs) {
        table.erase(member);
    }
    client_->update_table({{"DatabaseName", detail::database_of(name)},
                           {"TableInput", std::move(table)},
                           {"VersionId", version},
                           {"SkipArchive", true}});
}

DREDGE_INLINE CatalogListing GluePointer::list(std::size_t threads) const {
    std::vector<std::string> databases;
    std::vector<std::string> names;
    client_->for_each_listed("GetDatabases", detail::Json::object(), "DatabaseList", [&](const detail::Fields& each) {
        if (each.find("TargetDatabase") == nullptr && each.find("FederatedDatabase") == nullptr) {
            names.push_back(detail::join_identifier({databases.emplace_back(each.text("Name"))}));
        }
    });
    return detail::list_namespaces(names, threads, [&](std::size_t i, CatalogListing& listing) {
        const auto add = [&](const detail::Fields& table) { detail::glue_entry(databases[i], table).add_to(listing); };
        client_->for_each_listed("GetTables", {{"DatabaseName", databases[i]}}, "TableList", add);
    });
}

}  // namespace dredge::iceberg
