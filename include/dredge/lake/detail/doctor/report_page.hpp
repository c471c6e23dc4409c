#pragma once

#include <dredge/lake/detail/doctor/report_assets.hpp>
#include <dredge/lake/detail/doctor/report_charts.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string>
#include <string_view>

namespace dredge::lake::detail {

class ReportPage {
public:
    /// `whole` gives the account and the price. It must outlive this.
    ReportPage(std::span<const Health> tables, const Checkup& whole, Time now)
        : tables_(tables), whole_(&whole), now_(now) {}

    [[nodiscard]] std::string render(std::string_view title) const {
        const ReportCharts charts(tables_, now_);
        return "<!doctype html>\n<html lang=en><meta charset=utf-8>"
               "<meta name=viewport content='width=device-width'>"
               "<meta http-equiv=Content-Security-Policy "
               "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">" +
               element("title", "Dredge: " + html_text(title)) + element("style", std::string(report_style)) + "\n" +
               element("h1", html_text(title)) +
               element("p", counted(tables_.size(), "table") + ", examined by Dredge at " + format_time(now_),
                       "class=faint") +
               element("div", totals(), "class=row") + element("div", account() + held(), "class='row wide'") +
               element("div", charts.bytes_chart() + charts.sizes_chart() + charts.history_chart(), "class=row") +
               "\n" + table() + "\n" + element("script", std::string(report_script)) + "</html>\n";
    }

private:
    static bool is_troubled(const Health& table) { return table.plan.error || table.missing_files != 0; }

    /// Empty without a price.
    [[nodiscard]] std::string cost(std::uint64_t bytes) const {
        std::array<char, 400> digits{};
        const auto end =
            std::to_chars(digits.begin(), digits.end(), whole_->monthly_cost(bytes), std::chars_format::fixed, 2);
        return whole_->price ? std::string(digits.begin(), end.ptr) + " a month" : "";
    }

    [[nodiscard]] std::string totals() const {
        std::uint64_t reclaimable = 0;
        Rewriting gain;
        for (const Health& table : tables_) {
            reclaimable += table.plan.bytes();
            gain.files_in += table.compaction ? table.compaction->files_in : 0;
            gain.files_out += table.compaction ? table.compaction->files_out : 0;
        }
        const auto card = [](const std::string& figure, const std::string& label, const std::string& more = "") {
            return element("section", element("span", figure, "class=figure") +
                                          element("small", more.empty() ? label : label + ", " + more));
        };
        const std::uint64_t stored = whole_->account.total();
        return card(format_bytes(reclaimable), "a sweep would free now", cost(reclaimable)) +
               card(format_bytes(stored), "stored in all", cost(stored)) +
               card(counted(gain.files_in - std::min(gain.files_in, gain.files_out), "file"),
                    "fewer after a compaction") +
               card(counted(static_cast<std::uint64_t>(std::ranges::count_if(tables_, is_troubled)), "table"),
                    "with errors or missing files");
    }

    [[nodiscard]] std::string figure_row(const std::string& label, std::uint64_t bytes) const {
        return element("span", label) + element("span", format_bytes(bytes)) +
               element("span", cost(bytes), "class=faint");
    }

    [[nodiscard]] std::string account() const {
        std::string rows;
        for (const BytePart part : all_byte_parts) {
            const std::uint64_t bytes = whole_->account.of(part);
            rows += bytes == 0 ? "" : figure_row(ReportCharts::key_of(part), bytes);
        }
        return element("section", element("h2", "Where the bytes are") + ReportCharts::account_bar(whole_->account) +
                                      element("div", rows, "class='figures legend'"));
    }

    [[nodiscard]] std::string held() const {
        constexpr std::size_t most_reasons = 7;
        const std::vector<Held>& groups = whole_->account.held;
        std::string rows;
        std::uint64_t rest = 0;
        for (std::size_t i = 0; i < groups.size(); ++i) {
            rows += i < most_reasons ? figure_row(html_text(groups[i].reason), groups[i].bytes) : "";
            rest += i < most_reasons ? 0 : groups[i].bytes;
        }
        rows +=
            groups.size() > most_reasons ? figure_row(counted(groups.size() - most_reasons, "other reason"), rest) : "";
        return element("section",
                       element("h2", "What holds bytes") +
                           (rows.empty() ? element("p", "Nothing.") : element("div", rows, "class=figures")));
    }

    [[nodiscard]] static std::string advice_of(const Health& table) {
        std::string lines = table.plan.error ? element("p", html_text(table.plan.error->what()), "class=bad") : "";
        for (const Advice& item : table.advice) {
            lines += element("p", html_text(item.finding) +
                                      (item.command.empty() ? "" : ": " + element("code", html_text(item.command))));
        }
        for (const Held& group : table.account.held) {
            lines += element("p", format_bytes(group.bytes) + " held: " + html_text(group.reason), "class=faint");
        }
        return lines;
    }

    /// A table's figures, and under them what would help it.
    [[nodiscard]] static std::string rows_of(const Health& table) {
        const auto cell = [](auto value, const std::string& text) {
            return element("td", text, "data-value=" + std::to_string(value));
        };
        const std::string advice = advice_of(table);
        const std::string name =
            advice.empty() ? html_text(table.name) : element("button", html_text(table.name), "aria-expanded=false");
        std::string row = element("td", name, is_troubled(table) ? "class=bad" : "") +
                          element("td", std::string(to_string(table.plan.format)));
        using enum BytePart;
        row += cell(table.plan.bytes(), format_bytes(table.plan.bytes()));
        for (const BytePart part : {live, history, BytePart::held, metadata, trash, leftovers}) {
            row +=
                cell(table.account.of(part), table.account.of(part) == 0 ? "" : format_bytes(table.account.of(part)));
        }
        for (const std::uint64_t count : {table.sizes.small_files(), table.missing_files}) {
            row += cell(count, count == 0 ? "" : std::to_string(count));
        }
        const auto since = table.readable_since();
        row +=
            cell(since.value_or(Time{}).time_since_epoch().count(), since ? format_time(*since).substr(0, 10) : "none");
        return element("tbody",
                       element("tr", row) +
                           (advice.empty() ? "" : element("tr", element("td", advice, "colspan=12"), "class=advice")),
                       is_troubled(table) ? "class=troubled" : "") +
               "\n";
    }

    [[nodiscard]] std::string table() const {
        std::string head;
        for (const std::string label : {"Table", "Format", "Reclaimable", "Live", "History", "Held", "Metadata",
                                        "Trash", "Leftovers", "Small files", "Missing", "Time travel to"}) {
            head += element("th", element("button", label), label == "Reclaimable" ? "aria-sort=descending" : "");
        }
        std::string bodies;
        for (const Health& table : tables_) {
            bodies += rows_of(table);
        }
        return element("section", std::string(report_controls) +
                                      element("table", element("thead", element("tr", head)) + bodies) +
                                      "<p><button id=more hidden></button></p>");
    }

    std::span<const Health> tables_;
    const Checkup* whole_;
    Time now_;
};

}  // namespace dredge::lake::detail
