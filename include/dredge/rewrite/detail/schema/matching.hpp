#pragma once

#include <dredge/rewrite/detail/schema/conversion.hpp>
#include <dredge/rewrite/detail/schema/layout.hpp>

#include <parquet/metadata.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

// Finds each leaf of a layout in a file's schema.
namespace dredge::rewrite::detail {

/// The layout's definition level for each of the file's, on the way from the root to a node.
struct LevelMap {
    /// For a null where the layout allows none.
    static constexpr std::int16_t forbidden = -1;

    std::vector<std::int16_t> levels{0};
    std::int16_t repetitions = 0;

    [[nodiscard]] LevelMap entering(bool is_optional_in_file, bool is_optional) const {
        LevelMap inner = *this;
        const auto level = static_cast<std::int16_t>(levels.back() + (is_optional ? 1 : 0));
        if (is_optional_in_file) {
            inner.levels.back() = is_optional ? levels.back() : forbidden;
            inner.levels.push_back(level);
        } else {
            inner.levels.back() = level;
        }
        return inner;
    }

    [[nodiscard]] bool is_identity() const {
        std::int16_t expected = 0;
        return std::ranges::all_of(levels, [&](std::int16_t level) { return level == expected++; });
    }
};

struct LeafMatch {
    /// The file's column. If the file lacks the leaf, it is a neighbour that shows which of its parents are null, or
    /// nothing if none of them can be.
    std::optional<int> column{};
    LeafForm form{};  ///< Of that column.
    LevelMap map{};
    std::optional<Conversion> conversion{};  ///< Nothing if the file lacks the leaf.
    /// If it lacks the leaf but not its parent: the file's level from which the leaf could be given a value.
    std::optional<std::int16_t> fillable_from{};

    /// Its pages mean the same in the layout.
    [[nodiscard]] bool is_identity() const { return conversion && conversion->is_identity() && map.is_identity(); }
};

struct Match {
    std::vector<LeafMatch> leaves{};
    std::string shredding{};  ///< Of the file's variants. Empty if none is shredded.
    /// The file's variants are not laid out like the layout's, so `leaves` is of no use.
    bool is_shredded_otherwise = false;
    /// The file's columns that the table lacks: top-level ones by name, and nested ones as an empty name.
    std::set<std::string> unmatched{};
    bool has_ids = false;
};

class Matcher {
public:
    Matcher(const Layout& layout, const parquet::SchemaDescriptor& file) : layout_(&layout), file_(&file) {}

    Match run() && {
        const NodeView root(*file_->group_node());
        result_.has_ids = root.is_in_file_with_ids();
        if (layout_->table().matches_ids && !result_.has_ids && !layout_->table().has_aliases) {
            throw Error(ErrorKind::unsupported, "", "the table finds its columns by id, and this file has no ids");
        }
        match_record(NodeView(*layout_->schema().group_node()), root, {});
        return std::move(result_);
    }

private:
    void match(const NodeView& target, const NodeView& source, LevelMap map) {
        map = map.entering(source.node().is_optional(), target.node().is_optional());
        const sql::Field* field = layout_->field_of(target.node());
        const bool is_void = source.shape() == sql::Shape::primitive && source.node().logical_type()->is_null();
        if (field != nullptr && field->shape == sql::Shape::variant) {
            result_.shredding += source.shredding().empty() ? "" : field->stored_name + source.shredding();
            if (source.shredding() != target.shredding()) {
                result_.is_shredded_otherwise = true;
                return;
            }
        }
        if (is_void && target.shape() != sql::Shape::primitive) {
            map.levels.back() = LevelMap::forbidden;
            add_absent(target, source, map);
        } else if (target.shape() != source.shape()) {
            throw Error(
                ErrorKind::unsupported, "",
                "its column " + in_quotes(source.node().path()->ToDotString()) + " is not nested as the table's is");
        } else if (target.shape() == sql::Shape::primitive) {
            const int column = file_->ColumnIndex(source.node());
            const auto& leaf = *layout_->schema().Column(layout_->schema().ColumnIndex(target.node()));
            result_.leaves.push_back({column, LeafForm::of(*file_->Column(column)), std::move(map),
                                      Conversion(*file_->Column(column), leaf)});
        } else if (target.shape() == sql::Shape::record) {
            match_record(target, source, map);
        } else {
            map = map.entering(true, true);
            ++map.repetitions;
            for (std::size_t i = 0; const NodeView& part : target.children()) {
                match(part, source.children()[i++], map);
            }
        }
    }

    void match_record(const NodeView& target, const NodeView& source, const LevelMap& map) {
        std::set<const Node*> used;
        std::vector<std::string> lacking;
        for (const NodeView& child : target.children()) {
            const sql::Field* field = layout_->field_of(child.node());
            if (const auto found =
                    field != nullptr ? layout_->find_in(source, *field) : source.field(child.node().name(), {})) {
                used.insert(&found->node());
                match(child, *found, map);
                continue;
            }
            lacking.push_back(child.node().name());
            add_lacking(child, source, map);
        }
        for (const NodeView& child : source.children()) {
            if (!used.contains(&child.node())) {
                require_unlike(child.node().name(), lacking);
                require_id(child.node(), lacking);
                result_.unmatched.insert(source.node().parent() == nullptr ? child.node().name() : "");
            }
        }
    }

    /// Spark matches names in any case of any alphabet, and other engines do not. A guess could erase a column.
    void require_unlike(const std::string& stray, const std::vector<std::string>& lacking) const {
        const auto ascii_part = [](const std::string& name) {
            std::string part = lower_case(name);
            std::erase_if(part, [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; });
            return part;
        };
        for (const std::string& name : layout_->table().matches_ids ? std::vector<std::string>() : lacking) {
            const std::string shared = ascii_part(name);
            if (shared == ascii_part(stray) && shared.size() < std::min(name.size(), stray.size())) {
                throw Error(
                    ErrorKind::unsupported, "",
                    "its column " + in_quotes(stray) + " may be the table's " + in_quotes(name) + " in another case");
            }
        }
    }

    /// Engines disagree on whether such a column is the table's.
    void require_id(const Node& stray, const std::vector<std::string>& lacking) const {
        if (layout_->table().matches_ids && result_.has_ids && stray.field_id() < 0 &&
            std::ranges::count(lacking, stray.name()) != 0) {
            throw Error(ErrorKind::unsupported, "",
                        "its column " + in_quotes(stray.path()->ToDotString()) + " has no id, though others have");
        }
    }

    /// `map` leads to the record that lacks `target`.
    void add_lacking(const NodeView& target, const NodeView& parent, LevelMap map) {
        const sql::Field* field = layout_->field_of(target.node());
        if (field == nullptr || !field->initial_default || field->shape == sql::Shape::primitive) {
            map.levels.back() = target.node().is_optional() ? map.levels.back() : LevelMap::forbidden;
            add_absent(target, parent, map);
            if (target.shape() == sql::Shape::primitive) {
                result_.leaves.back().fillable_from = static_cast<std::int16_t>(map.levels.size() - 1);
            }
            return;
        }
        if (!sql::detail::is_null(*field->initial_default)) {
            throw Error(ErrorKind::unsupported, "", "it lacks " + in_quotes(field->name) + ", whose default is nested");
        }
        map = map.entering(false, target.node().is_optional());
        for (const NodeView& child : target.children()) {
            add_lacking(child, parent, map);
        }
    }

    /// Each leaf of `target` is null wherever `parent` is there.
    void add_absent(const NodeView& target, const NodeView& parent, const LevelMap& map) {
        for (const NodeView& child : target.children()) {
            add_absent(child, parent, map);
        }
        if (target.shape() != sql::Shape::primitive) {
            return;
        }
        LeafMatch& leaf = result_.leaves.emplace_back(LeafMatch{.map = map});
        if (map.levels.size() == 1) {
            return;
        }
        NodeView neighbour = parent;
        while (!neighbour.children().empty()) {
            neighbour = neighbour.children().front();
        }
        if (!neighbour.node().is_primitive()) {
            throw_damaged("its column " + in_quotes(neighbour.node().name()) + " is a group with nothing in it");
        }
        leaf.column = file_->ColumnIndex(neighbour.node());
        leaf.form = LeafForm::of(*file_->Column(*leaf.column));
        leaf.map.levels.resize(static_cast<std::size_t>(leaf.form.top_definition) + 1, map.levels.back());
    }

    const Layout* layout_;
    const parquet::SchemaDescriptor* file_;
    Match result_;
};

/// Most files of a table have one of a few schemas. Any thread may use it.
class MatchCache {
public:
    explicit MatchCache(const Layout& layout) : layout_(&layout) {}

    [[nodiscard]] const Layout& layout() const { return *layout_; }

    [[nodiscard]] std::shared_ptr<const Match> match(const std::shared_ptr<parquet::FileMetaData>& footer) {
        constexpr std::size_t most_kept = 8;
        const std::scoped_lock lock(mutex_);
        for (const auto& [known, result] : recent_) {
            if (known->schema()->group_node()->Equals(footer->schema()->group_node())) {
                return result;
            }
        }
        auto result = std::make_shared<const Match>(Matcher(*layout_, *footer->schema()).run());
        recent_.resize(std::min(recent_.size(), most_kept - 1));
        recent_.emplace(recent_.begin(), footer, result);
        return result;
    }

private:
    const Layout* layout_;
    std::mutex mutex_;
    std::vector<std::pair<std::shared_ptr<parquet::FileMetaData>, std::shared_ptr<const Match>>> recent_;
};

}  // namespace dredge::rewrite::detail
