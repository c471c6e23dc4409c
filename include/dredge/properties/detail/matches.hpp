#pragma once

#include <dredge/properties/detail/expression.hpp>
#include <dredge/properties/detail/rows.hpp>
#include <dredge/properties/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

/// The entities of a query. One that several patterns match belongs to the first.
class EntityPatterns {
public:
    explicit EntityPatterns(const std::vector<std::string>& entities) {
        for (const std::string& entity : entities) {
            const Glob& pattern = patterns_.emplace_back(clean_name(entity, "entity"));
            if (pattern.is_literal()) {
                names_.emplace(pattern.prefix(), patterns_.size() - 1);
            } else {
                wild_.push_back(patterns_.size() - 1);
            }
        }
    }

    [[nodiscard]] std::size_t size() const { return patterns_.size(); }
    [[nodiscard]] const Glob& operator[](std::size_t index) const { return patterns_[index]; }

    [[nodiscard]] bool is_first_to_match(std::size_t index, std::string_view entity) const {
        const auto named = names_.find(entity);
        if (!patterns_[index].matches(entity) || (named != names_.end() && named->second < index)) {
            return false;
        }
        return std::none_of(wild_.begin(), std::ranges::lower_bound(wild_, index),
                            [&](std::size_t earlier) { return patterns_[earlier].matches(entity); });
    }

private:
    std::vector<Glob> patterns_;
    std::map<std::string, std::size_t, std::less<>> names_;
    std::vector<std::size_t> wild_;
};

/// A query, checked and compiled. It views the key of the `Query`.
struct CheckedQuery {
    explicit CheckedQuery(const Query& query)
        : selector(query), accepts(ExpressionParser::parse(query.key_tag_expression)), entities(query.entities) {
        if (query.entities.empty() || query.offset.value_or(Duration{0}) < Duration{0}) {
            reject("a query needs an entity, and an offset that is not negative");
        }
    }

    Selector selector;
    Condition accepts;
    EntityPatterns entities;
};

/// The records of a query. It holds one at a time: with an offset, a first walk finds the date of the newest.
template <KeyValueStore Kv>
class Matches {
public:
    Matches(const Kv& kv, Query query, Interruption interruption)
        : query_(std::move(query)),
          checked_(query_),
          interruption_(std::move(interruption)),
          cursor_(kv.cursor()),
          earliest_(query_.start),
          left_(query_.limit == 0 ? std::numeric_limits<std::size_t>::max() : query_.limit) {}

    std::optional<Record> next() {
        if (const auto offset = std::exchange(query_.offset, std::nullopt)) {
            narrow_to_newest(*offset);
        }
        std::optional<Record> record = left_ == 0 ? std::nullopt : find_next();
        left_ = record ? left_ - 1 : 0;
        return record;
    }

private:
    void narrow_to_newest(Duration offset) {
        std::size_t first_pattern = 0;
        std::string first_row;
        std::size_t count = 0;
        while (const std::optional<Record> record = find_next()) {
            if (count == 0 || *record->date > earliest_) {
                earliest_ = *record->date;
                first_pattern = pattern_;
                first_row = rows_->row();
                count = 0;
            }
            ++count;
        }
        if (count == 0 || offset == Duration{0}) {
            left_ = std::min(left_, count);
            open(first_pattern, first_row);
        } else {
            earliest_ = std::max(query_.start, time_before(earliest_, offset));
            open(0);
        }
    }

    void open(std::size_t pattern, const std::string& from_row = {}) {
        pattern_ = pattern;
        deleted_ = deleted_entities(cursor_, checked_.entities[pattern]);
        const std::string prefix = checked_.selector.prefix_for(checked_.entities[pattern]);
        rows_.emplace(cursor_, std::max(prefix, from_row), prefix_end(prefix));
    }

    bool next_row() {
        if (!rows_) {
            open(0);
        }
        for (interrupt(interruption_); !rows_->next_row(); interrupt(interruption_)) {
            if (pattern_ + 1 == checked_.entities.size()) {
                return false;
            }
            open(pattern_ + 1);
        }
        return true;
    }

    std::optional<Record> find_next() {
        const Selector& selector = checked_.selector;
        while (next_row()) {
            const std::optional<Time> date = rows_->date();
            if (!date || *date < earliest_ || *date >= selector.end) {
                continue;
            }
            const RowName name(rows_->row());
            if (deleted_.contains(name.entity) || !checked_.entities.is_first_to_match(pattern_, name.entity)) {
                continue;
            }
            Record record{.type = selector.type, .entity = std::string(name.entity), .key = name.key(), .date = date};
            if (!selector.accepts(record.key)) {
                continue;
            }
            record.tags = rows_->take_tags(query_.merge || selector.type == entity_tags_type);
            if (checked_.accepts(record)) {
                return record;
            }
        }
        return std::nullopt;
    }

    Query query_;
    CheckedQuery checked_;
    Interruption interruption_;
    CursorOf<Kv> cursor_;
    Time earliest_;
    std::size_t left_;
    std::size_t pattern_ = 0;
    NameSet deleted_;
    std::optional<RowCursor<CursorOf<Kv>>> rows_;
};

}  // namespace dredge::properties::detail
