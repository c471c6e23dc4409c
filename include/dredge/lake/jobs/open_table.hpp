#pragma once

#include <dredge/delta/table.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/lake/table.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

namespace dredge::lake {

/// A table of a lake, opened when it is first asked for and then kept, so that the jobs planned on it read it once.
/// It is for one thread at a time.
class OpenTable {
public:
    explicit OpenTable(Table table, std::size_t threads = 0) : table_(std::move(table)), threads_(threads) {}

    /// As it was found.
    [[nodiscard]] const Table& entry() const { return table_; }
    [[nodiscard]] const std::string& path() const { return table_.path; }
    [[nodiscard]] std::size_t threads() const { return threads_; }

    [[nodiscard]] const AnyFs& fs() const { return access().fs; }

    [[nodiscard]] const delta::Table& as_delta() const {
        return delta_ ? *delta_ : delta_.emplace(fs(), path(), delta::OpenOptions{threads_});
    }

    [[nodiscard]] const iceberg::TableHandle& as_iceberg() const {
        if (!iceberg_) {
            const Access& means = access();
            iceberg_.emplace(means.fs, means.catalog, means.name,
                             means.state ? *means.state : means.catalog.load(means.name));
        }
        return *iceberg_;
    }

private:
    [[nodiscard]] const Access& access() const { return access_ ? *access_ : access_.emplace(table_.open()); }

    Table table_;
    std::size_t threads_;
    mutable std::optional<Access> access_;
    mutable std::optional<delta::Table> delta_;
    mutable std::optional<iceberg::TableHandle> iceberg_;
};

}  // namespace dredge::lake
