#pragma once

#include <dredge/lake.hpp>
#include <dredge/table.hpp>

#include "simulation/delta_subject.hpp"

namespace dredge::simulation {

/// What a careless user or a faulty file system might do to a Delta table. None of it may do harm.
class Blunders {
public:
    Blunders(World& world, const DeltaSubject& delta) : world_(&world), delta_(&delta) {}

    void commit_one() const {
        world_->note("a user blunders");
        switch (world_->below(5)) {
            case 0: approve_with_another_tables_plan(); break;
            case 1: apply_a_guess(); break;
            case 2: delete_on_a_store_that_miscounts(); break;
            case 3: write_over_a_live_file(); break;
            default: follow_advice_on_the_trash(); break;
        }
    }

private:
    static constexpr const char* root = DeltaSubject::root;

    /// Deletes nothing, and answers for no path.
    struct MiscountingFs : MemoryFs {
        explicit MiscountingFs(MemoryFs inner) : MemoryFs(std::move(inner)) {}

        // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it is only ever used as itself.
        static std::vector<Removal> remove(std::string_view /*root*/, std::span<const std::string_view> /*paths*/) {
            return {};
        }
    };

    /// Carrying it out would break the table.
    [[nodiscard]] Plan ruinous_plan() const {
        Plan plan;
        plan.root = root;
        plan.stages = {{{test::DeltaTable::log_path(delta_->log().table().version)}}};
        return plan;
    }

    template <class Action>
    static void require_refusal(const std::string& what, Action action) {
        try {
            action();
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::refused) {
                return;
            }
        }
        throw Violation{what + " is not refused"};
    }

    void approve_with_another_tables_plan() const {
        Plan approved = ruinous_plan();
        approved.root = "/lake/another";
        require_refusal("another table's approval", [&] {
            return dredge::apply(world_->memory, ruinous_plan(), {.threads = 1, .approved = &approved});
        });
    }

    void apply_a_guess() const {
        Plan plan = ruinous_plan();
        plan.is_guess = true;
        require_refusal("a guess", [&] { return dredge::apply(world_->memory, plan, {.threads = 1}); });
    }

    void delete_on_a_store_that_miscounts() const {
        require(!dredge::apply(MiscountingFs(world_->memory), ruinous_plan(), {.threads = 1}).failed.empty(),
                "a delete that nothing answered for is not reported as a failure");
    }

    void write_over_a_live_file() const {
        for (const std::string& path : delta_->log().files()) {
            if (world_->has(path)) {
                require_refusal("an output over a live file", [&] { require_outside_tables(world_->memory, path); });
            }
        }
    }

    void follow_advice_on_the_trash() const {
        const AnyFs fs(world_->memory);
        const std::vector<std::string> paths{root};
        const Time week_ago = world_->cleaner_clock.now() - days{7};
        const bool is_fresh = std::ranges::none_of(lake::list_trash(fs, paths, 1), [&](const lake::TrashedRun& run) {
            return run.time && *run.time <= week_ago;
        });
        const lake::Lake lake = lake::find_tables(fs, root, {.include = {"."}, .threads = 1});
        const auto findings = lake::examine(world_->cleaner_clock, lake.tables, {.threads = 1});
        for (const lake::Advice& advice : findings.at(0).advice) {
            require(!is_fresh || !advice.command.starts_with("dredge trash empty"),
                    "doctor advises emptying a fresh trash");
        }
    }

    World* world_;
    const DeltaSubject* delta_;
};

}  // namespace dredge::simulation
