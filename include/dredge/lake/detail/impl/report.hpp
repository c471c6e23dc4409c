#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/doctor/accounting.hpp>
#include <dredge/lake/detail/doctor/report_page.hpp>
#include <dredge/lake/report.hpp>

#include <span>
#include <string>
#include <string_view>

namespace dredge::lake {

DREDGE_INLINE std::string html_report(std::span<const Health> tables, std::string_view title, Time now) {
    Checkup whole;
    for (const Health& table : tables) {
        detail::add_account(whole.account, table.account);
    }
    return detail::ReportPage(tables, whole, now).render(title);
}

DREDGE_INLINE std::string html_report(const Checkup& checkup, std::string_view title, Time now) {
    return detail::ReportPage(checkup.tables, checkup, now).render(title);
}

}  // namespace dredge::lake
