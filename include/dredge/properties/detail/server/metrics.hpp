#pragma once

#include <dredge/properties/detail/server/call.hpp>
#include <dredge/table/json.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::properties::detail {

/// Counts and times requests, in the text format of Prometheus.
class RequestMetrics {
public:
    void add(Route route, int status, double seconds) {
        const std::string_view name = route_names.at(static_cast<std::size_t>(route));
        const std::scoped_lock lock(mutex_);
        ++counts_[{name, status}];
        Histogram& histogram = durations_[name];
        for (std::size_t i = 0; i < bounds.size(); ++i) {
            histogram.at_most[i] += seconds <= bounds[i] ? 1 : 0;
        }
        ++histogram.count;
        histogram.seconds += seconds;
    }

    [[nodiscard]] std::string text() const {
        const std::scoped_lock lock(mutex_);
        std::string out = heading("requests_total", "counter", "Requests answered.");
        for (const auto& [labels, count] : counts_) {
            out += sample("requests_total",
                          label("route", labels.first) + "," + label("status", std::to_string(labels.second)), count);
        }
        out += heading("request_seconds", "histogram", "The time taken to answer.");
        for (const auto& [name, histogram] : durations_) {
            const std::string route = label("route", name);
            for (std::size_t i = 0; i < bounds.size(); ++i) {
                out += sample("request_seconds_bucket", route + "," + label("le", format_json(bounds[i])),
                              histogram.at_most[i]);
            }
            out += sample("request_seconds_bucket", route + "," + label("le", "+Inf"), histogram.count);
            out += sample("request_seconds_sum", route, histogram.seconds);
            out += sample("request_seconds_count", route, histogram.count);
        }
        return out;
    }

    static std::string single(const std::string& name, const std::string& type, const std::string& help,
                              std::uint64_t value) {
        return heading(name, type, help) + sample(name, "", value);
    }

private:
    static constexpr std::array bounds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

    struct Histogram {
        std::array<std::uint64_t, bounds.size()> at_most{};
        std::uint64_t count = 0;
        double seconds = 0;
    };

    static std::string label(const std::string& name, std::string_view value) {
        return name + "=\"" + std::string(value) + "\"";
    }

    static std::string heading(const std::string& name, const std::string& type, const std::string& help) {
        return "# HELP dredge_properties_" + name + " " + help + "\n# TYPE dredge_properties_" + name + " " + type +
               "\n";
    }

    static std::string sample(const std::string& name, const std::string& labels, const dredge::JsonValue& value) {
        return "dredge_properties_" + name + (labels.empty() ? "" : "{" + labels + "}") + " " + format_json(value) +
               "\n";
    }

    mutable std::mutex mutex_;
    std::map<std::pair<std::string_view, int>, std::uint64_t> counts_;
    std::map<std::string_view, Histogram> durations_;
};

}  // namespace dredge::properties::detail
