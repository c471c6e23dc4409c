#pragma once

#include <dredge/iceberg.hpp>

#include "core_models.hpp"

namespace pin {

/// A user's model. Never add a member to it.
struct OwnCatalog {
    OwnCatalog(const OwnCatalog&);
    OwnCatalog(OwnCatalog&&) noexcept;
    OwnCatalog& operator=(const OwnCatalog&) = delete;

    iceberg::Table load(std::string_view name) const;
    void commit(std::string_view name, const iceberg::Table& base, const iceberg::Expiry& expiry) const;
};

static_assert(iceberg::Catalog<OwnCatalog>);
static_assert(std::copyable<iceberg::AnyCatalog>);

PIN_FIELDS(iceberg::Expiry, FIELD(snapshot_ids, std::vector<std::int64_t>), FIELD(refs, Names), FIELD(time, Time));
PIN_FIELDS(iceberg::ExpiryOptions, FIELD(older_than, std::optional<Duration>),
           FIELD(keep_last, std::optional<std::int64_t>), FIELD(snapshot_ids, std::vector<std::int64_t>),
           FIELD(read, iceberg::ReadOptions));
PIN_FIELDS(iceberg::OrphanOptions, FIELD(older_than, std::optional<Duration>), FIELD(force, bool),
           FIELD(read, iceberg::ReadOptions));

/// What a program may call on any of the library's catalogs.
template <iceberg::Catalog Catalog>
void catalog_members(const Catalog& catalog) {
    returns<iceberg::Table>(catalog.load(text));
    catalog.commit(text, given<iceberg::Table>(), given<iceberg::Expiry>());
}

inline void iceberg_catalogs() {
    returns<bool>(given<iceberg::Expiry>().empty());
    catalog_members<iceberg::PathCatalog<OwnFs>>(iceberg::PathCatalog(fs));
    catalog_members(iceberg::AnyCatalog(given<OwnCatalog>()));
}

inline void iceberg_expiry(const OwnCatalog& catalog, const iceberg::ExpiryOptions& options) {
    returns<Plan>(iceberg::plan_expiry(fs, clock, catalog, text));
    returns<Plan>(iceberg::plan_expiry(fs, clock, catalog, text, options));
    returns<Receipt>(iceberg::expire_snapshots(fs, clock, catalog, text));
    returns<Receipt>(iceberg::expire_snapshots(fs, clock, catalog, text, options));
    returns<Receipt>(iceberg::expire_snapshots(fs, clock, catalog, text, options, given<ApplyOptions>()));
}

inline void iceberg_orphans(const OwnCatalog& catalog, const iceberg::OrphanOptions& options) {
    returns<Plan>(iceberg::plan_orphan_removal(fs, clock, catalog, text));
    returns<Plan>(iceberg::plan_orphan_removal(fs, clock, catalog, text, options));
    returns<Receipt>(iceberg::remove_orphans(fs, clock, catalog, text));
    returns<Receipt>(iceberg::remove_orphans(fs, clock, catalog, text, options));
    returns<Receipt>(iceberg::remove_orphans(fs, clock, catalog, text, options, given<ApplyOptions>()));
}

}  // namespace pin
