#pragma once

#include <dredge/iceberg/detail/filter/extent.hpp>
#include <dredge/iceberg/detail/filter/projection.hpp>
#include <dredge/iceberg/filter.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Finds what is left of a filter once a file's partition has decided all that it can.
class Residuals {
public:
    /// `filter` fits `schema`. It and `spec` must outlive this.
    Residuals(const Expression& filter, const Schema& schema, const PartitionSpec& spec)
        : filter_(&filter), schema_(&schema), spec_(&spec) {
        add_tests(filter);
    }

    /// Partitions with equal verdicts have the same residual.
    enum class Verdict : std::uint8_t { open, no_row, every_row };
    using Verdicts = std::vector<Verdict>;

    /// One for each test of the filter.
    [[nodiscard]] Verdicts judge(std::span<const Value> partition) const {
        Verdicts verdicts(tests_.size());
        for (std::size_t i = 0; i < tests_.size() && !partition.empty(); ++i) {
            if (!may_match_partition(tests_[i].passing, partition, *spec_)) {
                verdicts[i] = Verdict::no_row;
            } else if (!may_match_partition(tests_[i].failing, partition, *spec_)) {
                verdicts[i] = Verdict::every_row;
            }
        }
        return verdicts;
    }

    [[nodiscard]] Filter residual(std::span<const Verdict> verdicts) const {
        return Filter(rest_of(*filter_, verdicts));
    }

private:
    /// The partitions that may hold a row which passes, and those that may hold one which does not.
    struct Test {
        Predicate passing;
        Predicate failing;
    };

    void add_tests(const Expression& expression) {
        std::ranges::for_each(expression.children, [&](const Expression& child) { add_tests(child); });
        if (expression.node != Node::test) {
            return;
        }
        const Column& column = find_column(expression.names[0], *schema_);
        std::vector<Predicate> failing{bind_test(negate(expression), column)};
        if (expression.op != Op::is_null) {
            failing.push_back(bind_test({.node = Node::test, .op = Op::is_null, .names = expression.names}, column));
        }
        tests_.push_back(
            {project(bind_test(expression, column), *spec_), project(connect(Node::any, std::move(failing)), *spec_)});
    }

    /// It takes a verdict for each test that it meets.
    Expression rest_of(const Expression& expression, std::span<const Verdict>& verdicts) const {
        if (expression.node == Node::opaque) {
            return expression;
        }
        if (expression.node == Node::test) {
            const Verdict verdict = std::exchange(verdicts, verdicts.subspan(1)).front();
            if (verdict == Verdict::open) {
                return with_spelt_constants(expression, find_column(expression.names[0], *schema_));
            }
            return {.node = verdict == Verdict::every_row ? Node::all : Node::any};
        }
        Expression rest{.node = expression.node};
        bool is_decided = false;
        for (const Expression& child : expression.children) {
            Expression part = rest_of(child, verdicts);
            if ((part.node != Node::all && part.node != Node::any) || !part.children.empty()) {
                rest.children.push_back(std::move(part));
            } else {
                is_decided = is_decided || part.node != rest.node;
            }
        }
        if (is_decided) {
            return {.node = rest.node == Node::all ? Node::any : Node::all};
        }
        return rest.children.size() == 1 ? std::move(rest.children[0]) : std::move(rest);
    }

    const Expression* filter_;
    const Schema* schema_;
    const PartitionSpec* spec_;
    std::vector<Test> tests_;
};

}  // namespace dredge::iceberg::detail
