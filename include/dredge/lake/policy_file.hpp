#pragma once

// The policy file. It needs the component `lake_policy`.
#include <dredge/lake/policy.hpp>
#include <dredge/lake/session.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// Reads a policy's TOML. `jobs` are those that it may name, as `sweep_jobs` gives them. Throws `invalid_argument` with
/// the line and a suggestion, or `unsupported` for a newer format version.
[[nodiscard]] Policy parse_policy(std::string_view text, std::string_view path, std::vector<AnyJob> jobs);

/// The same from a path or a URL.
[[nodiscard]] Policy read_policy(const Session& session, const std::string& file, std::vector<AnyJob> jobs);

/// A commented policy to start from. It lists the lake's tables with their own settings, and keeps as much as they do.
[[nodiscard]] std::string draft_policy(const Lake& lake, std::span<const AnyJob> jobs, std::size_t threads = 0);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/policy_file.hpp>
#endif
