#pragma once

#include <dredge/core/size.hpp>
#include <dredge/core/time.hpp>
#include <dredge/lake/detail/doctor/report_assets.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/lake/health.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake::detail {

/// Safe between tags and inside a quoted attribute.
inline std::string html_text(std::string_view text) {
    std::string html;
    for (const char letter : as_utf8(text)) {
        if (std::string_view("<>&\"'").find(letter) != std::string_view::npos) {
            html += "&#" + std::to_string(static_cast<int>(letter)) + ";";
        } else if (static_cast<unsigned char>(letter) < ' ') {
            html += "&#" + std::to_string(0x2400 + letter) + ";";  // Unicode's picture of the control character.
        } else {
            html += letter;
        }
    }
    return html;
}

/// `content` is HTML, and `attributes` come from this file alone.
inline std::string element(const std::string& tag, const std::string& content, const std::string& attributes = "") {
    return "<" + tag + (attributes.empty() ? "" : " ") + attributes + ">" + content + "</" + tag + ">";
}

class ReportPage {
public:
    ReportPage(std::span<const Health> tables, Time now) : tables_(tables), now_(now) {}

    [[nodiscard]] std::string render(std::string_view title) const {
        return "<!doctype html>\n<html lang=en><meta charset=utf-8>"
               "<meta name=viewport content='width=device-width'>"
               "<meta http-equiv=Content-Security-Policy "
               "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">" +
               element("title", "Dredge: " + html_text(title)) + element("style", std::string(report_style)) + "\n" +
               element("h1", html_text(title)) +
               element("p", counted(tables_.size(), "table") + ", examined by Dredge at " + format_time(now_),
                       "class=faint") +
               element("div", totals(), "class=row") +
               element("div", bytes_chart() + sizes_chart() + history_chart(), "class=row") + "\n" + table() + "\n" +
               advice() + element("script", std::string(report_script)) + "</html>\n";
    }

private:
    static constexpr std::size_t charted_tables = 8;
    static constexpr std::array<std::pair<const char*, std::uint64_t Health::*>, 5> places{{
        {"live", &Health::live_bytes},
        {"history", &Health::history_bytes},
        {"orphan", &Health::orphan_bytes},
        {"log", &Health::log_bytes},
        {"trash", &Health::trash_bytes},
    }};

    static std::uint64_t stored_bytes(const Health& table) {
        std::uint64_t total = 0;
        for (const auto& [name, field] : places) {
            total += table.*field;
        }
        return total;
    }

    static std::string percent(double part, double whole) {
        return std::to_string(whole <= 0 ? 0 : 100 * part / whole) + "%";
    }

    static std::string segment(const std::string& colour, std::uint64_t part, std::uint64_t whole) {
        return element(
            "i", "",
            "class=" + colour + " style=width:" + percent(static_cast<double>(part), static_cast<double>(whole)));
    }

    static std::string chart_row(std::string_view label, const std::string& bar, const std::string& figure) {
        return element("span", html_text(label), "title=\"" + html_text(label) + "\"") +
               element("span", bar, "class=bar") + element("span", figure);
    }

    static std::string key(const std::string& colour, const std::string& label) {
        return element("span", element("i", "", "class=" + colour) + label) + " ";
    }

    static std::string chart(const std::string& title, const std::string& rows, const std::string& legend) {
        return element("section", element("h2", title) + element("div", rows, "class=chart") +
                                      element("p", legend, "class=legend"));
    }

    [[nodiscard]] std::string totals() const {
        std::uint64_t stored = 0;
        std::uint64_t reclaimable = 0;
        std::size_t troubled = 0;
        for (const Health& table : tables_) {
            stored += stored_bytes(table);
            reclaimable += table.plan.bytes();
            troubled += table.plan.error || table.missing_files != 0 ? 1 : 0;
        }
        const auto card = [](const std::string& figure, const char* label) {
            return element("section", element("span", figure, "class=figure") + element("small", label));
        };
        return card(format_bytes(reclaimable), "a sweep would free now") + card(format_bytes(stored), "stored in all") +
               card(counted(troubled, "table"), "with errors or missing files");
    }

    [[nodiscard]] std::vector<const Health*> largest_tables() const {
        std::vector<const Health*> largest;
        largest.reserve(tables_.size());
        for (const Health& table : tables_) {
            largest.push_back(&table);
        }
        std::ranges::stable_sort(largest, std::greater{}, [](const Health* table) { return stored_bytes(*table); });
        largest.resize(std::min(largest.size(), charted_tables));
        return largest;
    }

    [[nodiscard]] std::string bytes_chart() const {
        const auto largest = largest_tables();
        std::string rows;
        for (const Health* table : largest) {
            std::string bar;
            for (const auto& [name, field] : places) {
                bar += segment(name, table->*field, stored_bytes(*largest.front()));
            }
            rows += chart_row(table->name, bar, format_bytes(stored_bytes(*table)));
        }
        std::string legend;
        for (const auto& [name, field] : places) {
            legend += key(name, name);
        }
        return chart("Where the bytes are, in the largest tables", rows, legend);
    }

    [[nodiscard]] std::string sizes_chart() const {
        SizeSpread all;
        for (const Health& table : tables_) {
            for (std::size_t i = 0; i < all.bands.size(); ++i) {
                all.bands.at(i).files += table.sizes.bands.at(i).files;
            }
        }
        const std::uint64_t most = std::ranges::max(all.bands, {}, &SizeSpread::Band::files).files;
        std::string rows;
        for (const SizeSpread::Band& band : all.bands) {
            rows += chart_row(band.label, segment("live", band.files, most), std::to_string(band.files));
        }
        return chart("Live files by size", rows, "");
    }

    [[nodiscard]] std::string history_chart() const {
        constexpr int slots = 100;
        const auto largest = largest_tables();
        Time start = now_ - std::chrono::days{1};
        for (const Health* table : largest) {
            start = table->history.empty()
                        ? start
                        : std::min(start, std::max<Time>(now_ - std::chrono::days{90}, table->history.front().time));
        }
        std::string rows;
        for (const Health* table : largest) {
            std::map<std::int64_t, bool> readable_by_slot;
            for (const HistoryPoint& point : table->history) {
                // Older versions gather at the left edge.
                const std::int64_t slot = (std::clamp(point.time, start, now_) - start) * slots / (now_ - start);
                bool& readable = readable_by_slot.try_emplace(slot, true).first->second;
                readable = readable && point.readable;
            }
            std::string bar;
            for (const auto& [slot, readable] : readable_by_slot) {
                bar += element(
                    "b", "",
                    std::string(readable ? "class=live" : "class=lost") + " style=left:" + std::to_string(slot) + "%");
            }
            rows += chart_row(table->name, bar, std::to_string(table->history.size()));
        }
        return chart("Versions since " + format_time(start).substr(0, 10), rows,
                     key("live", "readable") + key("lost", "unreadable"));
    }

    [[nodiscard]] std::string table() const {
        std::string head;
        for (const std::string label : {"Table", "Format", "Reclaimable", "Live", "History", "Orphans", "Log",
                                        "Log per day", "Small files", "Missing", "Time travel to"}) {
            head += element("th", element("button", label), label == "Reclaimable" ? "aria-sort=descending" : "");
        }
        const auto cell = [](auto value, const std::string& text) {
            return element("td", text, "data-value=" + std::to_string(value));
        };
        std::string body;
        for (const Health& table : tables_) {
            std::string row = element("td", html_text(table.name), table.plan.error ? "class=bad" : "") +
                              element("td", std::string(to_string(table.plan.format)));
            for (const std::uint64_t bytes : {table.plan.bytes(), table.live_bytes, table.history_bytes,
                                              table.orphan_bytes, table.log_bytes, table.log_bytes_per_day()}) {
                row += cell(bytes, format_bytes(bytes));
            }
            const auto since = table.readable_since();
            row += cell(table.sizes.small_files(), std::to_string(table.sizes.small_files())) +
                   cell(table.missing_files, std::to_string(table.missing_files));
            row += cell(since.value_or(Time{}).time_since_epoch().count(),
                        since ? format_time(*since).substr(0, 10) : "none");
            body += element("tr", row) + "\n";
        }
        return element("section", element("table", element("thead", element("tr", head)) + element("tbody", body)));
    }

    [[nodiscard]] std::string advice() const {
        std::string html;
        for (const Health& table : tables_) {
            std::string lines = table.plan.error ? element("p", html_text(table.plan.error->what()), "class=bad") : "";
            for (const Advice& item : table.advice) {
                lines +=
                    element("p", html_text(item.finding) +
                                     (item.command.empty() ? "" : ": " + element("code", html_text(item.command))));
            }
            html += lines.empty() ? "" : element("h3", html_text(table.name)) + lines + "\n";
        }
        return element("section",
                       element("h2", "What would help") + (html.empty() ? element("p", "Nothing to do.") : html));
    }

    std::span<const Health> tables_;
    Time now_;
};

}  // namespace dredge::lake::detail
