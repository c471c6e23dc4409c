#pragma once

#include <dredge/trace/detail/query.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::trace::detail {

/// What an entry in a table's metadata, or a path, shows of one column of a file.
struct Shown {
    std::optional<sql::Value> partition{};
    std::vector<sql::Value> bounds{};
};

/// One for each of a query's columns.
using ShownValues = std::vector<Shown>;

enum class Reveal : std::uint8_t {
    nothing,
    partition,
    bound,
    /// A bound is the start of the value, or matches one part of the filter. It may be another row's.
    perhaps_bound,
};

/// Tells whether such values give a matching row away.
class RevealTest {
public:
    explicit RevealTest(const Query& query)
        : is_simple_(query.is_simple()),
          tests_(only_tests(query.predicate(), [](const Predicate& test) { return is_positive(test.op); })) {}

    [[nodiscard]] Reveal operator()(const ShownValues& values) const {
        const Verdict verdict = tests_ ? judge(*tests_, values) : Verdict{};
        if (!verdict.may_match || !(verdict.is_shown || verdict.by_bound)) {
            return Reveal::nothing;
        }
        if (!verdict.by_bound) {
            return Reveal::partition;
        }
        return is_simple_ && !verdict.is_cut ? Reveal::bound : Reveal::perhaps_bound;
    }

private:
    struct Verdict {
        bool may_match = false;
        bool is_shown = false;  ///< Every test that it needs is passed by a value that is shown.
        bool by_bound = false;
        bool is_cut = false;
    };

    /// Writers cut long bounds short, and then change the end of an upper one.
    static bool is_start_of(const sql::Value& bound, const sql::Value& wanted) {
        constexpr std::size_t shortest_cut = 16;
        const auto* start = std::get_if<std::string>(&bound);
        const auto* whole = std::get_if<std::string>(&wanted);
        if (start == nullptr || whole == nullptr || start->size() < shortest_cut) {
            return false;
        }
        const auto [rest, other] = std::ranges::mismatch(*start, *whole);
        const auto shared = static_cast<std::size_t>(rest - start->begin());
        const std::string_view ending = std::string_view(*start).substr(shared);
        const bool is_raised = ending.size() == 1 && other != whole->end() && ending.front() == *other + 1 &&
                               whole->size() > start->size();
        const bool is_capped = ending == "\x7F" || ending == "\xEF\xBF\xBD" || ending == "\xF4\x8F\xBF\xBF";
        return shared + 1 >= shortest_cut && (ending.empty() || is_raised || is_capped);
    }

    static Verdict judge_test(const Predicate& test, const Shown& shown) {
        if (shown.partition) {
            const bool passes = sql::detail::passes(test, *shown.partition);
            return {.may_match = passes, .is_shown = passes};
        }
        const bool passes = std::ranges::any_of(
            shown.bounds, [&](const sql::Value& bound) { return sql::detail::passes(test, bound); });
        const bool is_cut =
            !passes && test.op == Op::in && std::ranges::any_of(shown.bounds, [&](const sql::Value& bound) {
                return std::ranges::any_of(test.values,
                                           [&](const sql::Value& wanted) { return is_start_of(bound, wanted); });
            });
        sql::detail::Extent extent;
        if (shown.bounds.size() >= 2) {
            extent.lower = *std::min_element(shown.bounds.begin(), shown.bounds.end());
            extent.upper = *std::max_element(shown.bounds.begin(), shown.bounds.end());
        }
        const bool is_shown = passes || is_cut;
        return {is_shown || sql::detail::may_match(test, extent), is_shown, is_shown, is_cut};
    }

    static Verdict judge(const Predicate& predicate, const ShownValues& values) {
        if (predicate.node == Node::test) {
            return judge_test(predicate, values[static_cast<std::size_t>(predicate.subject)]);
        }
        const bool needs_all = predicate.node == Node::all;
        Verdict all{.may_match = needs_all, .is_shown = needs_all};
        for (const Predicate& child : predicate.children) {
            const Verdict own = judge(child, values);
            all.may_match = needs_all ? all.may_match && own.may_match : all.may_match || own.may_match;
            all.is_shown = needs_all ? all.is_shown && own.is_shown : all.is_shown || own.is_shown;
            all.by_bound = all.by_bound || (own.may_match && own.by_bound);
            all.is_cut = all.is_cut || own.is_cut;
        }
        return all;
    }

    bool is_simple_;
    std::optional<Predicate> tests_;
};

/// Adds the partition values that the folders of `path` spell as "column=value". `by_depth` names the columns of
/// folders that have only the value.
inline void add_path_values(const Query& query, std::string_view path, std::span<const std::string> by_depth,
                            ShownValues& values) {
    const std::vector<std::string_view> folders = split(parent_path(path), '/');
    for (std::size_t depth = 0; depth < folders.size(); ++depth) {
        const std::string_view folder = folders[depth];
        const auto equals = folder.find('=');
        if (equals == std::string_view::npos &&
            (depth >= by_depth.size() || folder.empty() || folder.starts_with('.'))) {
            continue;
        }
        const std::vector<std::string> name{
            equals == std::string_view::npos ? by_depth[depth] : percent_decode(folder.substr(0, equals))};
        const std::string_view spelt = folder.substr(equals + 1);
        for (std::size_t i = 0; i < values.size(); ++i) {
            const TracedColumn& column = query.columns()[i];
            if (values[i].partition || !column.is_named(name, true)) {
                continue;
            }
            values[i].partition =
                spelt == "__HIVE_DEFAULT_PARTITION__" ? sql::Value{} : column.parse(percent_decode(spelt));
            // Iceberg spells a space as a plus, and Hive does not.
            const auto with_spaces = spelt.find('+') == std::string_view::npos
                                         ? std::nullopt
                                         : column.parse(percent_decode(replaced(spelt, "+", " ")));
            query.predicate().for_each_test([&](const Predicate& test) {
                if (with_spaces && std::cmp_equal(test.subject, i) && sql::detail::passes(test, *with_spaces)) {
                    values[i].partition = with_spaces;
                }
            });
        }
    }
}

}  // namespace dredge::trace::detail
