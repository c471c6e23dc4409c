#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/core/detail/text.hpp>

#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// Matches columns by name as Spark does: whatever their case.
namespace dredge::detail {

inline bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 128; });
}

/// What one of Arrow's kernels makes of `text`, or `text` if it is not UTF-8. They take a while to set up.
inline std::string through_kernel(const std::string& kernel, const std::string& text,
                                  const arrow::compute::FunctionOptions* options = nullptr) {
    static const arrow::Status started = arrow::compute::Initialize();
    check(started, "", ErrorKind::unsupported);
    const auto result = arrow::compute::CallFunction(kernel, {arrow::Datum(text)}, options);
    return result.ok() ? result->scalar()->ToString() : text;
}

inline std::string folded_name(const std::string& name) {
    return is_ascii(name) ? lower_case(name) : through_kernel("utf8_lower", name);
}

/// For each of `given`, the position in `known` of the field with its name, or else with its name in
/// another case. Throws `invalid_argument` where that leaves a doubt.
inline std::vector<std::optional<std::size_t>> match_names(const arrow::FieldVector& known,
                                                           const arrow::FieldVector& given, std::string_view file) {
    std::multimap<std::string, std::size_t> by_folded_name;
    for (std::size_t i = 0; i < known.size(); ++i) {
        by_folded_name.emplace(folded_name(known[i]->name()), i);
    }
    std::set<std::string_view> seen;
    std::map<std::size_t, std::string_view> claimed_by;
    std::vector<std::optional<std::size_t>> matches;
    for (const auto& field : given) {
        const std::string& name = field->name();
        if (!seen.insert(name).second) {
            throw Error(ErrorKind::invalid_argument, file, "two columns are named " + in_quotes(name));
        }
        const auto [first, last] = by_folded_name.equal_range(folded_name(name));
        const auto exact =
            std::find_if(first, last, [&](const auto& entry) { return known[entry.second]->name() == name; });
        if (first == last) {
            matches.emplace_back();
            continue;
        }
        const std::size_t match = (exact == last ? first : exact)->second;
        const auto [claim, is_free] = claimed_by.emplace(match, name);
        if (!is_free || (exact == last && std::next(first) != last)) {
            throw Error(ErrorKind::invalid_argument, file,
                        "the column " + in_quotes(name) + " differs only in case from " +
                            in_quotes(is_free ? known[match]->name() : claim->second) +
                            ", and cannot be told from its namesakes; rename one");
        }
        matches.emplace_back(match);
    }
    return matches;
}

}  // namespace dredge::detail
