#pragma once

#include <dredge/iceberg/catalogs/hive_options.hpp>
#include <dredge/iceberg/catalogs/pointer.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace dredge::iceberg {

namespace detail {
class HiveClient;
}

/// The `MetadataPointer` of a Hive Metastore, from version 2.3, over plain Thrift. It needs the component
/// `iceberg_hive`.
///
/// A swap holds the table's lock, as Iceberg's writers do, and also tells the server which location it expects. A table
/// whose `engine.hive.lock-enabled` is false gets only the latter. Kerberos and SASL are `unsupported`.
class HivePointer {
public:
    /// `url` is "thrift://HOST:PORT", or several with commas between them, of which the first that answers is used.
    explicit HivePointer(const std::string& url, const HiveOptions& options = {});

    [[nodiscard]] std::string get(const Identifier& name) const;
    void compare_and_swap(const Identifier& name, const PointerSwap& swap) const;
    [[nodiscard]] CatalogListing list(std::size_t threads = 0) const;

private:
    std::shared_ptr<detail::HiveClient> client_;
};

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/hive.hpp>
#endif
