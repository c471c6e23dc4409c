#pragma once

#include <dredge/lake/session.hpp>

#include "command.hpp"
#include "console.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

// The flags that several commands share, bound to what the library takes.
namespace dredge::cli {

/// --catalog and the flags that go with it. Secrets come from the environment, never from a flag.
struct CatalogFlags {
    std::optional<std::string> url;
    std::optional<std::string> warehouse;
    std::optional<std::string> oauth_url;
    std::optional<std::string> oauth_scope;
    std::optional<std::string> ca_file;
    std::optional<std::string> catalog_name;
    std::optional<std::string> signing_name;
    std::optional<std::string> signing_region;
    std::optional<Duration> timeout;
    std::vector<std::string> properties;  ///< Each is KEY=VALUE.

    void add_to(Command& command);
    /// As they would be typed, without a password.
    [[nodiscard]] std::vector<std::string> arguments() const;
};

/// A folder that a search cannot list is reported, and makes the exit status 1.
[[nodiscard]] lake::Session start_session(Console& console, const CatalogFlags& catalog = {},
                                          std::vector<lake::AnyJob> jobs = {});

/// Which tables a lake command works on.
struct ScopeFlags {
    std::vector<std::string> roots;  ///< None, or one.
    lake::Scope scope;
    CatalogFlags catalog;

    void add_to(Command& command);
    [[nodiscard]] lake::Scope with_root() const;
};

/// Which table a command works on. Only an Iceberg command has the flags of a catalog.
struct TableFlags {
    std::string table;
    CatalogFlags catalog;

    void add_to(Command& command);
    void add_to(Command& command, bool& ignore_totals);
    [[nodiscard]] lake::Session start(Console& console) const;
};

/// --policy, --jobs and --strict.
struct PolicyFlags {
    std::optional<std::string> file;
    std::vector<std::string> jobs;
    bool is_strict = false;

    void add_to(Command& command);
    /// Null if neither a file nor jobs were given.
    [[nodiscard]] std::shared_ptr<const lake::Policy> policy() const;
};

/// The command that undoes a run, ready to paste.
[[nodiscard]] std::string undo_line(const std::string& place, const std::string& run, const CatalogFlags& catalog);

void add_intent_flags(Command& command, lake::Intent& intent);
void add_hudi_writer_flags(Command& command, bool& no_writers, std::optional<std::string>& time_zone);
void add_data_locations_flag(Command& command, std::vector<std::string>& locations);

}  // namespace dredge::cli
