#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/catalogs/hive.hpp>
#include <dredge/iceberg/detail/catalogs/hive_lock.hpp>
#include <dredge/iceberg/detail/catalogs/namespaces.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg {
namespace detail {

inline bool wants_hive_lock(const Metadata& metadata) {
    const auto setting = metadata.properties.find("engine.hive.lock-enabled");
    return setting == metadata.properties.end() || lower_case(setting->second) != "false";
}

/// The table's entry as it is to be.
inline ThriftValue swapped_hive_table(HiveClient& client, const Identifier& name, const PointerSwap& swap) {
    ThriftValue table = client.table(name);
    const MetastoreEntry entry = HiveClient::entry_of(table);
    entry.require_expected(swap);
    if (entry.parameters.contains("metadata_hash")) {
        throw Error(ErrorKind::refused, name.text(),
                    "the table is encrypted: the metastore has a hash of its metadata");
    }
    Properties parameters = entry.changes_for(swap);
    parameters.insert(entry.parameters.begin(), entry.parameters.end());
    table.set(HiveClient::parameters_field, ThriftValue::map(parameters));
    return table;
}

inline void alter_hive_table(HiveClient& client, const ThriftValue& table, const PointerSwap& swap) {
    const Properties context{{"DO_NOT_UPDATE_STATS", "true"},
                             {"expected_parameter_key", "metadata_location"},
                             {"expected_parameter_value", swap.expected}};
    const ThriftValue result = client.send(
        "alter_table_with_environment_context",
        ThriftValue::record(
            {{1, table[2]}, {2, table[1]}, {3, table}, {4, ThriftValue::record({{1, ThriftValue::map(context)}})}}));
    const std::optional<std::string> cause = HiveClient::exception_in(result);
    if (!cause) {
        return;
    }
    const std::string message = "the metastore answered " + in_quotes(*cause);
    if (cause->find("The table has been modified") != std::string::npos) {
        throw Error(ErrorKind::conflict, client.url(), message);
    }
    // Its listeners can throw after its own commit.
    throw Error(ErrorKind::unknown_outcome, client.url(), message);
}

inline void list_hive_database(HiveClient& client, const ThriftValue& database, CatalogListing& listing) {
    constexpr std::size_t batch = 100;
    const std::vector<ThriftValue> names = client.ask("get_all_tables", ThriftValue::record({{1, database}})).items;
    for (std::size_t start = 0; start < names.size(); start += batch) {
        const auto some = std::span(names).subspan(start, std::min(batch, names.size() - start));
        for (const ThriftValue& table : client.tables(database.text, some)) {
            HiveClient::entry_of(table).add_to(listing);
        }
    }
}

}  // namespace detail

DREDGE_INLINE HivePointer::HivePointer(const std::string& url, const HiveOptions& options)
    : client_(std::make_shared<detail::HiveClient>(url, options)) {}

DREDGE_INLINE std::string HivePointer::get(const Identifier& name) const {
    return detail::HiveClient::entry_of(client_->table(name)).metadata_location();
}

DREDGE_INLINE void HivePointer::compare_and_swap(const Identifier& name, const PointerSwap& swap) const {
    if (!detail::wants_hive_lock(swap.metadata)) {
        detail::alter_hive_table(*client_, detail::swapped_hive_table(*client_, name, swap), swap);
        return;
    }
    const auto has_moved = [&] {
        bool is_other = false;
        detail::attempt([&] { is_other = get(name) != swap.expected; });
        return is_other;
    };
    detail::HiveLock lock(*client_, name);
    lock.hold([&] {
        const detail::ThriftValue table = detail::swapped_hive_table(*client_, name, swap);
        lock.require_held();
        try {
            detail::alter_hive_table(*client_, table, swap);
        } catch (const detail::NoReply&) {
            // An old server does not compare, so a late alter could overwrite the commit of the lock's next holder.
            client_->keep_trying(has_moved);
            throw;
        }
    });
}

DREDGE_INLINE CatalogListing HivePointer::list(std::size_t threads) const {
    const auto databases = client_->ask("get_all_databases", detail::ThriftValue::record({})).items;
    std::vector<std::string> names;
    std::ranges::transform(databases, std::back_inserter(names),
                           [](const detail::ThriftValue& each) { return detail::join_identifier({each.text}); });
    return detail::list_namespaces(names, threads, [&](std::size_t i, CatalogListing& listing) {
        detail::list_hive_database(*client_, databases[i], listing);
    });
}

}  // namespace dredge::iceberg
