#pragma once

#include <dredge/lake/doctor.hpp>

#include <span>
#include <string>
#include <string_view>

namespace dredge::lake {

/// One page with a sortable table and charts. It loads nothing from anywhere.
[[nodiscard]] std::string html_report(std::span<const Health> tables, std::string_view title, Time now);
[[nodiscard]] std::string html_report(const Checkup& checkup, std::string_view title, Time now);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/report.hpp>
#endif
