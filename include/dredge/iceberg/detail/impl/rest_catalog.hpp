#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/fs/vended.hpp>
#include <dredge/iceberg/detail/rest/client.hpp>
#include <dredge/iceberg/rest_catalog.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

DREDGE_INLINE RestCatalog::RestCatalog(const RestOptions& options)
    : client_(std::make_shared<detail::RestClient>(options)) {}

DREDGE_INLINE Table RestCatalog::load(std::string_view name) const { return client_->load(name).state; }

DREDGE_INLINE void RestCatalog::commit(std::string_view name, const Table& base, const Expiry& expiry) const {
    client_->commit(name, base, to_commit(expiry, base.metadata()));
}

DREDGE_INLINE CommitResult RestCatalog::update(std::string_view name, const Table& base, const Commit& commit) const {
    return outcome_of([&] { client_->commit(name, base, commit); });
}

DREDGE_INLINE std::vector<std::string> RestCatalog::list_tables(std::string_view in_namespace) const {
    CatalogListing listing = client_->list(in_namespace, 0);
    listing.require_whole();
    return std::move(listing.tables);
}

DREDGE_INLINE CatalogListing RestCatalog::list_contents(std::size_t threads) const {
    return client_->list({}, threads);
}

DREDGE_INLINE ReachedTable RestCatalog::reach(std::string_view name, const Stores& stores) const {
    detail::RestClient::Loaded loaded = client_->load(name);
    const Table& state = loaded.state;
    if (is_local(state.root())) {
        return {std::move(loaded.state), AnyFs(PosixFs{})};
    }
    const auto renew = [client = client_, table = std::string(name), settings = loaded.vended.settings] {
        return client->renew(table, settings);
    };
    AnyFs fs(VendedFs(stores, state.root(), std::move(loaded.vended), renew, state.bans(), client_->clock()));
    static_cast<void>(fs.traits());  // A store that is unknown fails here.
    return {std::move(loaded.state), std::move(fs)};
}

DREDGE_INLINE Properties RestCatalog::storage_properties(std::string_view name) const {
    const detail::RestClient::Loaded loaded = client_->load(name);
    return loaded.vended.properties_for(loaded.state.root() + "/");
}

}  // namespace dredge::iceberg
