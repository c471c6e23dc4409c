#include "rewrite/helpers.hpp"

#include <random>

namespace dredge::test {
namespace {

std::vector<rewrite::Input> inputs_of_sizes(const std::vector<std::uint64_t>& sizes) {
    std::vector<rewrite::Input> inputs;
    inputs.reserve(sizes.size());
    for (const std::uint64_t bytes : sizes) {
        inputs.push_back({.path = std::to_string(inputs.size()), .bytes = bytes, .rows = 100});
    }
    return inputs;
}

/// Such as "0 1|3 4|".
std::string grouping_of(const std::vector<rewrite::Input>& inputs, const rewrite::PackingRules& rules) {
    std::string text;
    for (const rewrite::Group& group : rewrite::plan_groups(inputs, rules).groups) {
        for (const rewrite::Input& input : group.inputs) {
            text += input.path + (&input == &group.inputs.back() ? "|" : " ");
        }
    }
    return text;
}

}  // namespace

TEST_CASE("small files are packed in the order of their arrival, and large ones are left") {
    std::vector<rewrite::Input> inputs = inputs_of_sizes({40, 40, 75, 40, 40, 40});
    CHECK(grouping_of(inputs, {.target_bytes = 100}) == "0 1|3 4|");
    CHECK(grouping_of(inputs, {.target_bytes = 100, .min_files = 6}).empty());
    inputs[0].arrived = Time{days{1}};
    CHECK(grouping_of(inputs, {.target_bytes = 100}) == "1 3|4 5|");
    inputs[1].partition = "other";
    inputs[3].kind = "other";
    CHECK(grouping_of(inputs, {.target_bytes = 100}) == "4 5|");
}

TEST_CASE("a file with many deleted rows is taken alone, and a purge takes one with any") {
    std::vector<rewrite::Input> inputs = inputs_of_sizes({500, 500, 500, 500});
    inputs[0].deleted_rows = 6;
    inputs[1].deleted_rows = inputs[2].deleted_rows = 5;
    inputs[2].rows.reset();
    CHECK(grouping_of(inputs, {.target_bytes = 100}) == "0|2|");
    inputs[3].has_dropped_column = true;
    CHECK(grouping_of(inputs, {.target_bytes = 100, .purge = true}) == "0|1|2|3|");
}

TEST_CASE("a budget goes first to the groups that remove the most files") {
    std::vector<rewrite::Input> inputs = inputs_of_sizes({40, 40, 10, 10, 10});
    inputs[0].partition = inputs[1].partition = "a";
    const rewrite::PackingRules rules{.target_bytes = 100, .max_bytes = 90};
    CHECK(grouping_of(inputs, rules) == "2 3 4|");
    CHECK(rewrite::plan_groups(inputs, rules).held.at(0).bytes == 80);
}

TEST_CASE("a partition is sorted again only if some file was not sorted with the rest") {
    std::vector<rewrite::Input> inputs = inputs_of_sizes({500, 500});
    inputs[0].order = inputs[1].order = "sort by a";
    CHECK(grouping_of(inputs, {.order = "sort by a"}).empty());
    CHECK(grouping_of(inputs, {.order = "sort by b"}) == "0 1|");
    inputs[1].sorted_with = "later";
    CHECK(grouping_of(inputs, {.order = "sort by a"}) == "0 1|");
}

TEST_CASE("no file is in two groups, and no merge passes the target") {
    std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp)
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<std::uint64_t> sizes(random() % 30);
        std::ranges::generate(sizes, [&] { return random() % 130; });
        std::int64_t last = -1;
        for (const rewrite::Group& group : rewrite::plan_groups(inputs_of_sizes(sizes), {.target_bytes = 100}).groups) {
            CHECK((group.inputs.size() > 1 && group.bytes() <= 100));
            for (const rewrite::Input& input : group.inputs) {
                CHECK(std::exchange(last, std::stoi(input.path)) < std::stoi(input.path));
            }
        }
    }
}

}  // namespace dredge::test
