#pragma once

#include <dredge/codec/detail/meaning/names.hpp>
#include <dredge/codec/detail/text/json_members.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace dredge::detail {

/// The "geo" entry of GeoParquet, for rows from several files.
class GeoMetadata {
public:
    /// Takes in an input with these `fields`, whose own entry is `text`, or empty.
    /// Throws `refused` if one of its columns has other coordinates than in an earlier input.
    void add(std::string_view text, const arrow::FieldVector& fields, std::string_view file) {
        JsonMembers top = json_members(text);
        const JsonMembers described = json_members(top["columns"]);
        if (top_.empty() && !described.empty()) {
            top_ = std::move(top);
        }
        for (const auto& field : fields) {
            const std::string folded = folded_name(field->name());
            const auto found = described.find(field->name());
            if (found == described.end()) {
                undescribed_.insert(folded);
            } else if (const auto [known, is_new] = columns_.try_emplace(folded, json_members(found->second));
                       !is_new) {
                unite(known->second, json_members(found->second), field->name(), file);
            }
        }
    }

    /// The entry for a file with these `fields`, or empty. It has no bounds, which any change can outdate.
    [[nodiscard]] std::string text(const arrow::FieldVector& fields) const {
        JsonMembers columns;
        for (const auto& field : fields) {
            if (const auto found = columns_.find(folded_name(field->name())); found != columns_.end()) {
                JsonMembers column = found->second;
                column.erase("bbox");
                if (undescribed_.contains(found->first)) {
                    column["geometry_types"] = "[]";
                    column.erase("orientation");
                    column.erase("covering");
                }
                columns[field->name()] = json_object(column);
            }
        }
        if (columns.empty()) {
            return "";
        }
        JsonMembers top = top_;
        const auto is_primary = [&](const auto& column) { return top["primary_column"] == '"' + column.first + '"'; };
        if (std::ranges::none_of(columns, is_primary)) {
            top["primary_column"] = '"' + columns.begin()->first + '"';
        }
        top["columns"] = json_object(columns);
        return json_object(top);
    }

private:
    static std::string value_or(const JsonMembers& members, std::string_view key, const std::string& otherwise = "") {
        const auto found = members.find(key);
        return found == members.end() ? otherwise : found->second;
    }

    /// Without the spaces that a writer may put between tokens.
    static std::string squeezed(std::string text) {
        std::erase_if(text, is_space);
        return text;
    }

    /// Its authority's name for it, if it has one. GeoParquet puts longitude first whatever that says.
    static std::string crs_of(const JsonMembers& column) {
        const std::string crs = value_or(column, "crs", "OGC:CRS84");
        const JsonMembers id = json_members(value_or(json_members(crs), "id"));
        std::string name = id.empty() ? squeezed(crs) : value_or(id, "authority") + ":" + value_or(id, "code");
        std::erase(name, '"');
        return name == "EPSG:4326" ? "OGC:CRS84" : name;
    }

    static void unite(JsonMembers& known, const JsonMembers& other, const std::string& name, std::string_view file) {
        const auto require_same = [&](const std::string& what, const std::string& earlier, const std::string& here) {
            if (earlier != here) {
                throw Error(ErrorKind::refused, file,
                            "the " + what + " of the column " + in_quotes(name) + " is " + in_quotes(here) +
                                " here, but " + in_quotes(earlier) + " in an earlier input; convert one of them");
            }
        };
        require_same("coordinate system", crs_of(known), crs_of(other));
        require_same("encoding", value_or(known, "encoding"), value_or(other, "encoding"));
        require_same("kind of edge", value_or(known, "edges", "\"planar\""), value_or(other, "edges", "\"planar\""));
        require_same("epoch", value_or(known, "epoch"), value_or(other, "epoch"));
        for (const char* claim : {"orientation", "covering"}) {
            if (squeezed(value_or(known, claim)) != squeezed(value_or(other, claim))) {
                known.erase(claim);
            }
        }
        // An empty list means any type.
        const std::array lists{value_or(known, "geometry_types"), value_or(other, "geometry_types")};
        const std::array types{json_parts(lists[0]), json_parts(lists[1])};
        std::set<std::string_view> either(types[0].begin(), types[0].end());
        either.insert(types[1].begin(), types[1].end());
        known["geometry_types"] = types[0].empty() || types[1].empty() ? "[]" : json_array(either);
    }

    JsonMembers top_;
    std::map<std::string, JsonMembers> columns_;  ///< By folded name.
    std::set<std::string> undescribed_;           ///< Columns that some input has and says nothing of.
};

}  // namespace dredge::detail
