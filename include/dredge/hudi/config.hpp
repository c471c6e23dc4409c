#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/merge/mode.hpp>
#include <dredge/table/detail/properties.hpp>

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::hudi {

enum class TableType { copy_on_write, merge_on_read };

/// Hudi's name for the type.
[[nodiscard]] constexpr std::string_view to_string(TableType type) {
    return type == TableType::copy_on_write ? "COPY_ON_WRITE" : "MERGE_ON_READ";
}

/// What `hoodie.properties` says.
struct Config {
    std::string name;
    TableType type = TableType::copy_on_write;
    int version = 0;
    /// Stored from version 8, and otherwise inferred from the payload class and the strategy id.
    MergeMode merge_mode = MergeMode::commit_time;
    /// For a custom mode, the payload class, strategy id or setting that makes it so.
    std::string custom_strategy;
    std::vector<std::string> key_fields;
    std::vector<std::string> ordering_fields;
    bool populates_meta_fields = true;
    std::map<std::string, std::string, std::less<>> properties;

    /// The value of the first of `names` that is set and not empty, or else nothing.
    [[nodiscard]] std::string_view property(std::initializer_list<std::string_view> names) const {
        const dredge::detail::PropertyReader reader(properties, name);
        for (const std::string_view each : names) {
            if (const std::string_view value = reader.text(each).value_or(""); !value.empty()) {
                return dredge::detail::trim(value);
            }
        }
        return {};
    }

    bool operator==(const Config&) const = default;
};

}  // namespace dredge::hudi
