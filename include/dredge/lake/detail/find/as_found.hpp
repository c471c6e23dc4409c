#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/lake/table.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// What a catalog said of a table when the lake was searched. The first sweep plans from it, and no job runs on it.
class AsFound {
public:
    /// `access` has a state. Once `budget` is spent, nothing is kept.
    AsFound(lake::Access access, const Executor& budget) {
        if (budget.has_spare_memory()) {
            memory_ = budget.reserve(weight_of(access.state->metadata()));
            access_ = std::move(access);
        }
    }

    [[nodiscard]] std::optional<lake::Access> take() {
        const std::scoped_lock lock(mutex_);
        return std::exchange(access_, std::nullopt);
    }

private:
    static std::uint64_t weight_of(const iceberg::Metadata& metadata) {
        std::uint64_t bytes = 16'000 + (2000 * metadata.snapshots.size()) + (200 * metadata.previous_files.size());
        for (const auto& [id, document] : metadata.schema_documents) {
            bytes += 4 * document.size();
        }
        return bytes;
    }

    std::mutex mutex_;
    std::optional<lake::Access> access_;
    Executor::Reservation memory_;
};

}  // namespace dredge::detail

namespace dredge::lake::detail {

/// It asks the catalog again only if the table's folder may show a later commit.
struct PlanningCatalog {
    Access found;

    [[nodiscard]] iceberg::Table load(std::string_view name) const {
        return iceberg::seems_current(found.fs, *found.state) ? *found.state : found.catalog.load(name);
    }

    static void commit(std::string_view name, const iceberg::Table& /*base*/, const iceberg::Expiry& /*expiry*/) {
        throw Error(ErrorKind::refused, name, "a job may not commit while it plans");
    }
};

/// `table`, as planning may reach it.
inline Table for_planning(Table table) {
    if (const std::optional<Access> found = table.as_found ? table.as_found->take() : std::nullopt) {
        table.open = [access = Access{found->fs, iceberg::AnyCatalog(PlanningCatalog{*found}), found->name}] {
            return access;
        };
    }
    return table;
}

}  // namespace dredge::lake::detail
