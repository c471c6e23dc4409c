#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/hudi/detail/clean/planner.hpp>
#include <dredge/hudi/detail/services/service.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

/// Does what Hudi's cleaner does, in its order, so that either can finish what the other began.
class Cleaner {
public:
    /// `service` and `options` must outlive it. Without a policy it only finishes the cleans that are pending.
    Cleaner(Service& service, const CleanOptions& options, ApplyOptions how)
        : service_(&service), options_(&options), how_(std::move(how)), started_(service.now()) {}

    Plan preview() {
        Cleaning cleaning = plan();
        if (has_work(cleaning)) {
            Service::note_refusal(cleaning.plan.notices, [&] {
                service_->require_turns();
                service_->zone();
                if (cleaning.pending.empty()) {
                    std::ignore = writers_root();
                }
            });
        }
        if (has_metadata_table() && !(cleaning.paths.empty() && cleaning.pending.empty())) {
            cleaning.plan.notices.push_back(left_to_hudi(cleaning));
        }
        return std::move(cleaning.plan);
    }

    Receipt run() {
        service_->require_turns();
        Cleaning cleaning = plan();
        if (has_work(cleaning)) {
            service_->zone();
            service_->exclusively([&] {
                cleaning = service_->catch_up() ? plan() : std::move(cleaning);
                start(cleaning);
            });
        }
        // What a new plan holds back is not in it, but a pending one stays pending until all its files are gone.
        const std::size_t harmless_holds = is_new_ ? cleaning.plan.held.size() : 0;
        ApplyOptions how = how_;
        how.approved = nullptr;
        how.threads = how.threads != 0 ? how.threads : options_->threads;
        how.guard = dredge::detail::both_guards(how.guard, guard());
        Receipt receipt = dredge::apply(service_->fs(), std::move(cleaning.plan), how);
        if (!cleaning.pending.empty() && receipt.ok()) {
            receipt.held.size() == harmless_holds ? complete(cleaning, receipt) : report_pending(cleaning, receipt);
        }
        return receipt;
    }

private:
    [[nodiscard]] const TableState& state() const { return service_->state(); }
    [[nodiscard]] bool has_metadata_table() const { return !metadata_indexes_of(state().config()).empty(); }
    static bool has_work(const Cleaning& cleaning) {
        return cleaning.plan.file_count() != 0 || cleaning.plan.changes_metadata;
    }

    static std::string left_to_hudi(const Cleaning& cleaning) {
        return "The metadata table is on, and only Hudi can update it. So the clean " +
               (cleaning.pending.empty() ? "" : cleaning.pending.front().instant.time + " ") +
               "stays inflight until Hudi's next clean completes it, and Dredge plans no other until then.";
    }

    [[nodiscard]] std::string instant_before(Duration age) const {
        return instant_at(std::max(time_before(service_->now(), age), Time{}), service_->zone());
    }

    [[nodiscard]] Cleaning plan() const {
        CleanPlanner planner(service_->fs(), state(), options_->surroundings, how_.approved);
        std::vector<PublishedClean> pending = read_pending_cleans(service_->fs(), state());
        Cleaning cleaning;
        if (!pending.empty()) {
            cleaning = std::move(planner).rest_of(std::move(pending));
            cleaning.plan.changes_metadata = !has_metadata_table();
            if (cleaning.plan.changes_metadata) {
                cleaning.plan.notices.push_back("This finishes " + describe(cleaning.pending.front().instant) +
                                                ", under its own policy. The run after it plans a new one.");
            }
        } else if (const auto age = options_->keep_for; age || options_->keep_commits || options_->keep_versions) {
            CleanPolicy policy(state(), *options_, age ? instant_before(*age) : "");
            if (options_->min_retention > Duration{}) {
                policy.keep_since(instant_before(options_->min_retention), options_->min_retention);
            }
            cleaning = std::move(planner).under(policy);
        }
        std::ranges::copy(service_->notices(), std::back_inserter(cleaning.plan.notices));
        return cleaning;
    }

    /// Hudi puts its own scheme on each path of a plan, but fails on another host, and Azure has two for an account.
    [[nodiscard]] std::string writers_root() const {
        const std::string& table = service_->path();
        if (const auto& given = service_->writers().table_url) {
            const std::string_view root = dredge::detail::without_final_slashes(*given);
            if (!is_table_at(root, state())) {
                throw Error(ErrorKind::invalid_argument, table,
                            "option `table_url` names another place, " + dredge::detail::in_quotes(root));
            }
            return std::string(root);
        }
        if (auto earlier = earlier_spelling(service_->fs(), state())) {
            return std::move(*earlier);
        }
        const std::string_view scheme = dredge::detail::scheme_of(table);
        if (has_metadata_table() && dredge::detail::known_store(scheme) == &dredge::detail::azure_store) {
            throw Error(ErrorKind::refused, table,
                        "Hudi must complete this clean, and no earlier one shows how its writers spell the table's "
                        "URL; give that with option `table_url`");
        }
        return scheme.empty() && table.starts_with('/') ? "file:" + table : table;
    }

    /// Leaves each clean inflight, and among `cleaning.pending`.
    void start(Cleaning& cleaning) {
        is_new_ = cleaning.pending.empty() && !cleaning.paths.empty();
        if (is_new_) {
            Json plan = new_clean_plan(state(), policy_name(*options_, service_->path()), cleaning.earliest_retained,
                                       writers_root(), cleaning.paths);
            const Instant instant{.time = service_->new_instant(), .action = "clean"};
            service_->publish(instant.time + ".clean.requested", avro_file_of(plan, shapes::clean_plan()));
            cleaning.pending.push_back({instant, std::move(plan)});
        }
        for (const PublishedClean& clean : cleaning.pending) {
            if (clean.instant.state == InstantState::requested) {
                service_->publish(clean.instant.time + ".clean.inflight",
                                  read_file(service_->fs(), plan_path_of(state(), clean.instant)));
            }
        }
    }

    /// Only a savepoint or a restore can make the table need an old slice again.
    [[nodiscard]] Guard guard() const {
        std::set<std::string> known;
        for (const InstantFile& file : state().instant_files) {
            known.insert(file.name);
        }
        return [this, known = std::move(known)] {
            for (const auto& [instant, name, modified] : service_->list_timeline()) {
                if ((instant.action == "savepoint" || instant.action == "restore") && !known.contains(name)) {
                    throw Error(ErrorKind::conflict, service_->path(),
                                describe(instant) + " began during the clean, and may need files that it has deleted");
                }
            }
            return std::vector<std::string>{};
        };
    }

    static void report_pending(const Cleaning& cleaning, Receipt& receipt) {
        const std::string text = describe(cleaning.pending.front().instant) +
                                 " is still pending, and Hudi's next clean will delete the files that Dredge has kept";
        if (std::ranges::all_of(receipt.held, [](const Held& held) { return held.code == "not_approved"_code; })) {
            receipt.notices.push_back("The plan did not cover all of it: " + text + ".");
        } else {
            receipt.failed.push_back({"", text + "; if they are needed, remove that clean from the timeline first"});
        }
    }

    /// A failure goes into the receipt, which must still tell what was deleted.
    void complete(const Cleaning& cleaning, Receipt& receipt) {
        const auto complete_each = [&] {
            if (!metadata_indexes_of(read_config(service_->fs(), service_->path())).empty()) {
                receipt.notices.push_back(left_to_hudi(cleaning));
                return;
            }
            const std::vector<InstantFile> timeline = service_->list_timeline();
            for (const PublishedClean& clean : cleaning.pending) {
                const auto completes_it = [&](const InstantFile& file) {
                    return file.instant.time == clean.instant.time && file.instant.state == InstantState::completed;
                };
                if (std::ranges::none_of(timeline, completes_it)) {
                    service_->complete(clean.instant.time, "clean", clean.completion(service_->now() - started_));
                }
            }
        };
        std::optional<Error> error;
        dredge::detail::contain(error, service_->path(),
                                [&] { has_metadata_table() ? complete_each() : service_->exclusively(complete_each); });
        if (error && error->kind() == ErrorKind::cancelled) {
            receipt.cancelled = true;
        } else if (error) {
            receipt.failed.push_back({"", std::string("the clean is still pending: ") + error->what()});
        }
    }

    Service* service_;
    const CleanOptions* options_;
    ApplyOptions how_;
    Time started_;
    bool is_new_ = false;
};

}  // namespace dredge::hudi::detail
