#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/lake/jobs.hpp>
#include <dredge/table/surroundings.hpp>

#include "command.hpp"
#include "console.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dredge::cli {

struct CatalogFlags;

/// The flags of every command that deletes a table's files.
struct CleanerFlags {
    bool apply = false;
    bool trash = false;
    std::optional<std::string> save_plan;
    std::optional<std::string> lake;
    std::vector<std::string> data_locations;

    void add_to(Command& command);
    void add_lake_to(Command& command);
    void add_data_locations_to(Command& command);
    /// Writes the plans if --save-plan asks for it.
    void save(std::vector<lake::TablePlan> tables, bool whole_catalog) const;
};

/// One job on one table.
struct Cleaner {
    lake::Job job;
    lake::JobSettings settings;
    AnyFs fs;
    std::string path;
    std::string catalog_name{};
    const CatalogFlags* catalog = nullptr;
    std::function<Plan(const Surroundings&)> plan{};
    /// Plans and deletes, through the file system that it is given.
    std::function<Receipt(const AnyFs&, const Surroundings&, const ApplyOptions&)> run{};
};

/// A job's options, with these surroundings.
template <class Options>
Options within(Options options, const Surroundings& surroundings) {
    options.surroundings = surroundings;
    return options;
}

/// What `lake::Neighbourhood` offers, behind functions so that a format's commands build without the others.
struct LakeAround {
    Surroundings surroundings{};
    std::function<void(const AnyFs&, Receipt&)> look_again = [](const AnyFs& /*fs*/, Receipt& /*receipt*/) {};
};

/// Set when the program is built with the lake commands.
inline LakeAround (*read_lake_around)(Console&, const std::string& root, const Cleaner&) = nullptr;

/// Shows, saves or applies the cleaner's plan, as the flags ask.
void run_cleaner(Console& console, const CleanerFlags& flags, const Cleaner& cleaner);

/// Publishes a report or a plan that the user named, on disk or on S3.
void write_output(const std::string& where, std::string_view content);

}  // namespace dredge::cli
