#pragma once

#include <dredge/fs/stores.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/lake/doctor.hpp>
#include <dredge/lake/history.hpp>
#include <dredge/lake/requests.hpp>
#include <dredge/lake/saved_plan.hpp>
#include <dredge/lake/tables.hpp>
#include <dredge/lake/undo.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

struct SessionOptions {
    Stores stores{};
    /// With one, an Iceberg table is named as it is there, and a lake has its tables too.
    std::optional<iceberg::AnyCatalog> catalog{};
    AnyClock clock{};
    std::size_t threads = 0;
    /// The jobs of a sweep, which a saved plan may name too. Empty means `standard_jobs()`.
    std::vector<AnyJob> jobs{};
    /// Shown the result of each search, in which there may be folders that could not be listed.
    std::function<void(const Lake&)> on_search{};
    std::optional<Workers> workers{};
};

/// Goes from the names that people type to jobs, sweeps and saved plans. The command is a thin layer over it.
class Session {
public:
    explicit Session(SessionOptions options = {}) : options_(std::move(options)) {}

    [[nodiscard]] const SessionOptions& options() const { return options_; }

    /// `name` is a path or a URL. For Iceberg it may be a metadata file, and is a name in the catalog if there is one.
    [[nodiscard]] Table table(const std::string& name, RootKind format) const;
    [[nodiscard]] iceberg::TableHandle open_iceberg(const std::string& name) const;

    /// Throws `not_found` for a local root that is not there, which would otherwise pass for an empty lake.
    [[nodiscard]] Lake find(const Scope& scope) const;

    /// The folders of the tables under `root`, for the functions of the trash.
    [[nodiscard]] std::vector<std::string> table_paths(const std::string& root) const;

    /// `lake::undo` on the tables under `root`, through the session's catalog where that has the table.
    /// With a catalog, a `root` that has no slash and is no folder is a NAMESPACE.TABLE, which is reached with the
    /// credentials that the catalog vends.
    [[nodiscard]] std::vector<UndoReceipt> undo(const std::string& root, std::string_view run,
                                                UndoOptions options = {}) const;

    /// Plans one job on the table of that name, and saves or applies the plan as the request says.
    [[nodiscard]] JobOutcome run(const AnyJob& job, const std::string& name, const JobRequest& request = {}) const;

    /// The same for every job on every table of a lake that `find` gave. It stores the receipt if the request says so.
    [[nodiscard]] SweepOutcome sweep(const Lake& lake, const SweepRequest& request = {}) const;

    /// The stored receipts in `folder`, or else in the usual place under `root`.
    [[nodiscard]] RunHistory history(const std::optional<std::string>& root,
                                     const std::optional<std::string>& folder = {}) const;
    [[nodiscard]] Location history_place(const std::optional<std::string>& root,
                                         const std::optional<std::string>& folder) const;

    [[nodiscard]] SavedPlan read_plan(const std::string& file) const;

    /// Looks at the lake as far as the plan's maker did, plans again, and deletes what is in both plans. Of the
    /// request's intent only `trash` counts. A plan never chooses the catalog that gets the user's credentials.
    [[nodiscard]] SweepOutcome apply(const SavedPlan& saved, const SweepRequest& request = {}) const;

    /// Publishes a report or a plan. Throws `refused` in place of replacing what could be a table's file.
    void write_output(const std::string& where, std::string_view content) const;

private:
    [[nodiscard]] Access access_in_catalog(const std::string& name) const;
    [[nodiscard]] CatalogSource catalog_source(const Scope& scope) const;
    [[nodiscard]] Lake search(const Scope& scope, bool with_catalog) const;
    [[nodiscard]] SweepOutcome carry_out(std::span<const Table> tables, std::vector<TablePlan> plans,
                                         const SweepRequest& request) const;

    [[nodiscard]] SweepOutcome plan_and_carry_out(const Lake& lake, const SweepRequest& request) const;
    void keep_receipt(const Lake& lake, const SweepRequest& request, SweepOutcome& outcome) const;

    SessionOptions options_;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/session.hpp>
#include <dredge/lake/detail/impl/session_sweeps.hpp>
#endif
