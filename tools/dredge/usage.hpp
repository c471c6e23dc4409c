#pragma once

#include <string>

namespace CLI {
class App;
class ParseError;
}  // namespace CLI

namespace dredge::cli {

/// What is wrong with a command line that did not parse, and what was probably meant.
[[nodiscard]] std::string usage_problem(const CLI::App& root, const CLI::ParseError& error);

}  // namespace dredge::cli
