#pragma once

#include <dredge/core/size.hpp>
#include <dredge/lake/detail/doctor/html.hpp>
#include <dredge/lake/doctor.hpp>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

class ReportCharts {
public:
    ReportCharts(std::span<const Health> tables, Time now) : tables_(tables), now_(now) {}

    /// One bar for the whole lake.
    [[nodiscard]] static std::string account_bar(const ByteAccount& account) {
        return element("div", segments(account, account.total()), "class='bar whole'");
    }

    [[nodiscard]] static std::string key_of(BytePart part) {
        return key(std::string(to_string(part)), std::string(label_of(part)));
    }

    [[nodiscard]] std::string bytes_chart() const {
        const auto largest = largest_tables();
        std::string rows;
        for (const Health* table : largest) {
            rows += chart_row(table->name, segments(table->account, largest.front()->account.total()),
                              format_bytes(table->account.total()));
        }
        return chart("The largest tables", rows, "");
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

private:
    static constexpr std::size_t charted_tables = 8;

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

    static std::string segments(const ByteAccount& account, std::uint64_t whole) {
        std::string bar;
        for (const BytePart part : all_byte_parts) {
            bar += account.of(part) == 0 ? "" : segment(std::string(to_string(part)), account.of(part), whole);
        }
        return bar;
    }

    [[nodiscard]] std::vector<const Health*> largest_tables() const {
        std::vector<const Health*> largest;
        largest.reserve(tables_.size());
        for (const Health& table : tables_) {
            largest.push_back(&table);
        }
        std::ranges::stable_sort(largest, std::greater{}, [](const Health* table) { return table->account.total(); });
        largest.resize(std::min(largest.size(), charted_tables));
        return largest;
    }

    std::span<const Health> tables_;
    Time now_;
};

}  // namespace dredge::lake::detail
