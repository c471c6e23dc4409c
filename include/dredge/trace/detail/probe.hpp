#pragma once

#include <dredge/trace/detail/shown_values.hpp>
#include <dredge/trace/detail/text_search.hpp>

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::trace::detail {

/// All that a trace looks for. Any thread may use it.
class Probe {
public:
    /// `folder_columns` are the partition columns of a table whose folders may be named by the value alone.
    explicit Probe(Query query, std::vector<std::string> folder_columns = {})
        : query_(std::move(query)), needles_(query_), reveals_(query_), folder_columns_(std::move(folder_columns)) {}

    [[nodiscard]] const Query& query() const { return query_; }
    [[nodiscard]] const Needles& needles() const { return needles_; }
    [[nodiscard]] Reveal reveals(const ShownValues& values) const { return reveals_(values); }
    [[nodiscard]] ShownValues nothing_shown() const { return ShownValues(query_.columns().size()); }

    /// Adds those that `values` lack. The path is relative to the table.
    void add_values_in_path(std::string_view path, ShownValues& values) const {
        add_path_values(query_, path, folder_columns_, values);
    }

    [[nodiscard]] ShownValues values_in_path(std::string_view path) const {
        ShownValues values = nothing_shown();
        add_values_in_path(path, values);
        return values;
    }

    [[nodiscard]] bool is_in_path(std::string_view path) const {
        return reveals(values_in_path(path)) != Reveal::nothing;
    }

    /// For one string of metadata. `root` is left out of it, since a table's own name gives no row away.
    [[nodiscard]] bool is_in_string(std::string_view text, std::string_view root = {}) const {
        if (const auto at = root.size() > 1 ? text.find(root) : std::string_view::npos; at != std::string_view::npos) {
            return is_in_string(replaced(text, root, " "));
        }
        TextSearch search(needles_, TextSearch::Numbers::after_their_column);
        search.feed(text);
        return search.occurrences() != 0;
    }

    /// For a member of a record in metadata. Schemas are full of common words, and hold no row's value.
    [[nodiscard]] bool is_in_member(std::string_view name, std::string_view text, std::string_view root) const {
        const std::string key = lower_case(name);
        if (key.find("schema") != std::string::npos || key.find("mapping") != std::string::npos || key == "pandas" ||
            key.ends_with("row.metadata")) {
            return false;
        }
        const bool is_folder = !folder_columns_.empty() && key.find("partition") != std::string::npos;
        return is_in_string(text, root) || (is_folder && is_in_path(std::string(text) + "/"));
    }

    /// Only for JSON that has been checked for its depth.
    [[nodiscard]] bool is_in_json(const nlohmann::json& json, std::string_view root, std::string_view name = {}) const {
        if (json.is_string()) {
            return is_in_member(name, json.get_ref<const std::string&>(), root);
        }
        if (!json.is_structured() || name == "schemas" || name == "schema") {
            return false;
        }
        for (auto item = json.begin(); item != json.end(); ++item) {
            // Fixed keys are plain words. Others may be partitions.
            const bool may_be_value = json.is_object() && (item.key().find_first_of("=/") != std::string::npos ||
                                                           name.starts_with("partitionTo"));
            if ((may_be_value && is_in_member(name, item.key(), root)) ||
                is_in_json(*item, root, json.is_object() ? item.key() : name)) {
                return true;
            }
        }
        return false;
    }

private:
    Query query_;
    Needles needles_;
    RevealTest reveals_;
    std::vector<std::string> folder_columns_;
};

}  // namespace dredge::trace::detail
