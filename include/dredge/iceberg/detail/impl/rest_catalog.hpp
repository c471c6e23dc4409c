#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/rest/client.hpp>
#include <dredge/iceberg/rest_catalog.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg {

DREDGE_INLINE RestCatalog::RestCatalog(const RestOptions& options)
    : client_(std::make_shared<detail::RestClient>(options)) {}

DREDGE_INLINE Table RestCatalog::load(std::string_view name) const { return client_->load(name); }

DREDGE_INLINE void RestCatalog::commit(std::string_view name, const Table& base, const Expiry& expiry) const {
    client_->commit(name, base, to_commit(expiry, base.metadata()));
}

DREDGE_INLINE CommitResult RestCatalog::update(std::string_view name, const Table& base, const Commit& commit) const {
    return outcome_of([&] { client_->commit(name, base, commit); });
}

DREDGE_INLINE std::vector<std::string> RestCatalog::list_tables(std::string_view in_namespace) const {
    return client_->list_tables(in_namespace);
}

DREDGE_INLINE Properties RestCatalog::storage_properties(std::string_view name) const {
    return client_->storage_properties(name);
}

}  // namespace dredge::iceberg
