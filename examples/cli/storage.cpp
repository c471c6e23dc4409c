#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/open.hpp>
#include <dredge/table/outputs.hpp>

#include "storage.hpp"

#include <filesystem>

namespace dredge::cli {

Location open(std::string_view text) { return open_location(text); }

std::vector<std::string> spellings_of(const std::vector<std::string>& locations) {
    std::vector<std::string> spellings;
    for (const std::string& location : locations) {
        spellings.push_back(open(location).path);
        // Past a link, ".." leads somewhere else than it seems to.
        if (detail::scheme_of(location).empty() && location.find("..") == std::string::npos) {
            std::string typed = detail::normal_location(std::filesystem::absolute(location).native());
            if (typed != spellings.back()) {
                spellings.push_back(std::move(typed));
            }
        }
    }
    return spellings;
}

void require_replaceable(const Location& output) { require_outside_tables(output.fs, output.path); }

}  // namespace dredge::cli
