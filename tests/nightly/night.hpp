#pragma once

#include <dredge/lake/jobs/rewrites.hpp>
#include <dredge/lake/policy_file.hpp>

#include "lake/test_lake.hpp"

namespace dredge::test {

/// `sections` start on line 2.
inline std::shared_ptr<const lake::Policy> policy_of(const std::string& sections) {
    return std::make_shared<lake::Policy>(
        lake::parse_policy("format_version = 1\n" + sections, "p.toml", lake::sweep_jobs(lake::rewrite_jobs())));
}

/// Sweeps "/lake" as the command would.
struct Night {
    AnyFs fs;
    ManualClock clock;
    std::size_t threads = 1;

    [[nodiscard]] lake::Session session() const {
        Stores stores;
        stores.add({.schemes = {"mem"}, .open = [store = fs](const StoreProperties& /*vended*/) { return store; }});
        return lake::Session({.stores = stores, .clock = AnyClock(clock), .threads = threads});
    }

    [[nodiscard]] lake::Lake lake() const { return lake::find_tables(fs, "/lake", {.threads = threads}); }

    // NOLINTNEXTLINE(modernize-use-nodiscard)
    lake::SweepOutcome sweep(const std::string& sections,
                             lake::SweepRequest request = {.intent = {.apply = true}}) const {
        request.options.policy = policy_of(sections);
        request.history = "mem://history";
        return session().sweep(lake(), request);
    }
};

template <class Table>
const lake::Setback& setback_of(const Table& table, std::string_view job) {
    const auto found = std::ranges::find(table.setbacks, job, &lake::Setback::job);
    REQUIRE(found != table.setbacks.end());
    return *found;
}

}  // namespace dredge::test
