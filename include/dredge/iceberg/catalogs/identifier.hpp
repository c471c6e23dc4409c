#pragma once

#include <dredge/iceberg/detail/catalogs/names.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

/// A table's name in a catalog, taken apart.
struct Identifier {
    std::vector<std::string> levels{};  ///< Of its namespace.
    std::string table{};

    /// From "namespace.table", with any number of levels. A part that holds a dot goes in backticks.
    /// Throws `invalid_argument`.
    [[nodiscard]] static Identifier parse(std::string_view name) {
        std::vector<std::string> parts = detail::split_identifier(name);
        if (parts.size() < 2) {
            throw Error(ErrorKind::invalid_argument, "",
                        detail::in_quotes(name) + " has no namespace; write NAMESPACE.TABLE");
        }
        std::string last = std::move(parts.back());
        parts.pop_back();
        return {std::move(parts), std::move(last)};
    }

    /// What `parse` takes.
    [[nodiscard]] std::string text() const {
        return detail::join_identifier(levels) + "." + detail::join_identifier({table});
    }
};

}  // namespace dredge::iceberg
