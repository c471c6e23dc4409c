#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/lake/jobs.hpp>

#include "command.hpp"
#include "console.hpp"

#include <functional>
#include <optional>
#include <string>

namespace dredge::cli {

/// The flags of every command that deletes a table's files.
struct CleanerFlags {
    bool apply = false;
    bool trash = false;
    std::optional<std::string> save_plan;

    void add_to(Command& command);
    /// Writes the plans if --save-plan asks for it.
    void save(std::vector<lake::TablePlan> tables) const;
};

/// One job on one table.
struct Cleaner {
    lake::Job job;
    lake::JobSettings settings;
    std::string catalog_name;
    AnyFs fs;
    std::function<Plan()> plan;
    /// Plans and deletes, through the file system that it is given.
    std::function<Receipt(const AnyFs&, const ApplyOptions&)> run;
};

/// Shows, saves or applies the cleaner's plan, as the flags ask.
void run_cleaner(Console& console, const CleanerFlags& flags, const Cleaner& cleaner);

/// Publishes a file that the user named, on disk or on S3.
void write_output(const std::string& where, std::string_view content);

}  // namespace dredge::cli
