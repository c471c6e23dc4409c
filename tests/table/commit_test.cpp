#include <dredge/table/commit.hpp>

#include "support/support.hpp"

#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <vector>

namespace dredge::test {

namespace {

/// Adds to a counter whose state is its number of commits. Each try follows the next step of the script.
struct Increment {
    using State = int;
    struct Step {
        CommitOutcome reply;
        bool takes_effect;
    };

    std::vector<Step> script;
    std::size_t sent = 0;
    int commits = 0;
    bool is_ours = false;
    bool fails_reloads = false;

    [[nodiscard]] int load() const { return fails_reloads ? throw Error(ErrorKind::io, "t", "no answer") : commits; }
    static RetryRules retry_rules(int /*base*/) { return {.retries = 2}; }
    [[nodiscard]] bool prepare(int /*base*/, std::int64_t /*attempt*/) const { return !script.empty(); }
    [[nodiscard]] bool has_landed(int /*base*/, int /*now*/) const { return is_ours; }

    CommitResult send(int base) {
        CHECK(base == commits);
        const Step step = script.at(sent++);
        is_ours = step.takes_effect;
        commits += step.takes_effect || step.reply == CommitOutcome::conflict ? 1 : 0;
        return {step.reply, "scripted"};
    }
};

constexpr Increment::Step lost_race{CommitOutcome::conflict, false};

}  // namespace

TEST_CASE("a commit has landed when a reload shows it, whatever the reply said") {
    for (const CommitOutcome reply : {CommitOutcome::landed, CommitOutcome::conflict, CommitOutcome::unknown}) {
        const ManualClock clock;
        Increment change{{lost_race, lost_race, {reply, true}}};
        CHECK(commit_with_retries(change, 0, {.clock = AnyClock(clock)}) == 2);
        CHECK(change.sent == 3);
        CHECK((clock.slept() >= Duration{300} && clock.slept() <= Duration{450}));
    }
}

TEST_CASE("a commit that nothing proves or rules out is not sent again") {
    Increment change;
    SUBCASE("a lost request") { change = {{{CommitOutcome::unknown, false}}}; }
    SUBCASE("accepted, and not shown") { change = {{{CommitOutcome::landed, false}}}; }
    SUBCASE("no reload") { change = {.script = {lost_race}, .fails_reloads = true}; }
    CHECK(error_of([&] { commit_with_retries(change, 0, {}); }).kind() == ErrorKind::unknown_outcome);
    CHECK(change.sent == 1);
}

TEST_CASE("retries end, a stop sends nothing, and nor does an empty change") {
    Increment change{{lost_race, lost_race, lost_race, lost_race}};
    const Error error =
        error_of([&] { commit_with_retries(change, 0, {.table = "t", .clock = AnyClock(ManualClock())}); });
    CHECK(error.kind() == ErrorKind::conflict);
    CHECK(mentions(error, "t: other writers committed first, 3 times"));

    const std::stop_source stop;
    stop.request_stop();
    CHECK(error_of([&] { commit_with_retries(change, 3, {.stop = stop.get_token()}); }).kind() == ErrorKind::cancelled);
    CHECK(change.sent == 3);

    Increment nothing;
    CHECK(commit_with_retries(nothing, 7, {}) == 7);
}

}  // namespace dredge::test
