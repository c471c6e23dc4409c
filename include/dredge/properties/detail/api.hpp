#pragma once

#include <dredge/core/path.hpp>
#include <dredge/properties/detail/requests.hpp>
#include <dredge/properties/json.hpp>
#include <dredge/properties/store.hpp>

#include <nlohmann/json.hpp>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The routes, apart from HTTP itself.
namespace dredge::properties::detail {

using Json = nlohmann::ordered_json;

enum class Route { unknown, insert, query, remove, types, records, remove_entity, ping, markers, compact, metrics };

inline constexpr std::array<std::string_view, 11> route_names{"unknown", "insert",  "query",         "delete",
                                                              "types",   "records", "delete_entity", "ping",
                                                              "markers", "compact", "metrics"};

/// A request line, taken apart before it is decoded so that "%2F" stays inside its name.
struct Call {
    explicit Call(std::string_view target) {
        const auto question = target.find('?');
        std::string_view path = dredge::detail::without_final_slashes(target.substr(0, question));
        if (question != std::string_view::npos) {
            query = target.substr(question + 1);
        }
        if (path == "/metrics") {
            set("GET", Route::metrics);
        } else if (path == "/dredge/v1/markers") {
            set("GET", Route::markers);
        } else if (path == "/dredge/v1/compact") {
            set("POST", Route::compact);
        } else if (path == "/api/v1/ping") {
            set("GET", Route::ping);
        } else if (take_prefix(path, "/api/v1/properties/")) {
            parse_properties(path);
        } else if (take_prefix(path, "/api/v1/entities/")) {
            if (dredge::detail::take_suffix(path, "/property-types")) {
                set("GET", Route::types, path);
            } else if (path.find('/') == std::string_view::npos) {
                set("DELETE", Route::remove_entity, path);
            }
        }
    }

    /// Empty if it is absent. A "+" stays one, as in a zone offset.
    [[nodiscard]] std::string parameter(std::string_view name) const {
        for (std::string_view pair : dredge::detail::split(query, '&')) {
            if (take_prefix(pair, name) && take_prefix(pair, "=")) {
                return dredge::detail::percent_decode(pair);
            }
        }
        return {};
    }

    Route route = Route::unknown;
    std::string_view method;
    std::string entity;
    std::string type;
    std::string_view query;

private:
    void set(std::string_view its_method, Route its_route, std::string_view encoded_entity = {}) {
        method = its_method;
        route = its_route;
        entity = dredge::detail::percent_decode(encoded_entity);
    }

    /// Axibase's Python client does not encode a slash in a name, so these are split at "/types".
    void parse_properties(std::string_view path) {
        constexpr std::string_view separator = "/types/";
        if (path == "insert") {
            set("POST", Route::insert);
        } else if (path == "query") {
            set("POST", Route::query);
        } else if (path == "delete") {
            set("POST", Route::remove);
        } else if (const auto split = path.find(separator); split != std::string_view::npos) {
            set("GET", Route::records, path.substr(0, split));
            type = dredge::detail::percent_decode(path.substr(split + separator.size()));
        } else if (dredge::detail::take_suffix(path, "/types")) {
            set("GET", Route::types, path);
        }
    }
};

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

    static std::string sample(const std::string& name, const std::string& labels, const Json& value) {
        return "dredge_properties_" + name + (labels.empty() ? "" : "{" + labels + "}") + " " + format_json(value) +
               "\n";
    }

    mutable std::mutex mutex_;
    std::map<std::pair<std::string_view, int>, std::uint64_t> counts_;
    std::map<std::string_view, Histogram> durations_;
};

template <KeyValueStore Kv, Clock C>
class Api {
public:
    Api(PropertyStore<Kv, C>& store, std::stop_token stop) : store_(&store), stop_(std::move(stop)) {}

    /// The body of a successful reply.
    std::string answer(const Call& call, std::string_view body) {
        const Time now = store_->clock().now();
        switch (call.route) {
            case Route::insert: insert(read_records(body)); break;
            case Route::query: return query(read_queries(body, now));
            case Route::remove: return remove(read_delete_filters(body, now));
            case Route::types: return types(call, now);
            case Route::records: return query({{Query{.type = call.type, .entities = {escaped(call.entity)}}}});
            case Route::remove_entity: store_->remove_entity(call.entity); break;
            case Route::markers: return markers(call);
            case Route::compact: return format_json(as_json(store_->compact(stop_)));
            case Route::metrics: return metrics_text();
            case Route::ping:
            case Route::unknown: break;
        }
        return {};
    }

    RequestMetrics& metrics() { return metrics_; }

private:
    /// The pattern that matches just this name.
    static std::string escaped(std::string_view name) {
        std::string pattern;
        for (const char letter : name) {
            pattern.append(letter == '*' || letter == '?' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
        }
        return pattern;
    }

    void insert(const std::vector<Record>& records) {
        store_->insert(records);
        inserted_ += records.size();
    }

    std::string remove(const std::vector<DeleteFilter>& filters) {
        const std::size_t count = store_->remove(filters);
        deleted_ += count;
        return format_json({{"deleted", count}});
    }

    [[nodiscard]] std::string query(const std::vector<QueryRequest>& requests) const {
        std::string out = "[";
        for (std::size_t i = 0; i < requests.size(); ++i) {
            for_item(i, [&] {
                for (const Record& record : store_->query(requests[i].query)) {
                    out += out.size() > 1 ? "," : "";
                    out += format_json(record_json(record, requests[i].add_meta));
                }
            });
        }
        return out += "]";
    }

    [[nodiscard]] Json record_json(const Record& record, bool add_meta) const {
        Json item;
        item["type"] = record.type;
        item["entity"] = record.entity;
        item["key"] = record.key;
        item["tags"] = record.tags;
        item["date"] = format_time(*record.date);
        if (add_meta) {
            const auto own =
                store_->query({.type = std::string(entity_tags_type), .entities = {escaped(record.entity)}});
            item["meta"]["entity"] = {
                {"name", record.entity}, {"enabled", true}, {"tags", own.empty() ? NamedValues{} : own.front().tags}};
        }
        return item;
    }

    [[nodiscard]] std::string types(const Call& call, Time now) const {
        const std::string since = call.parameter("minInsertDate");
        return format_json(store_->types(call.entity, since.empty() ? Time::min() : parse_date(since, now)));
    }

    [[nodiscard]] std::string markers(const Call& call) const {
        const std::string text = call.parameter("limit");
        const auto limit = dredge::detail::parse_integer<std::size_t>(text.empty() ? "0" : text);
        if (!limit) {
            reject("limit must be a whole number that is not negative");
        }
        return format_json(as_json(store_->markers({call.parameter("type"), call.parameter("entity"), *limit})));
    }

    [[nodiscard]] std::string metrics_text() const {
        const auto single = RequestMetrics::single;
        return metrics_.text() + single("inserted_total", "counter", "Records inserted.", inserted_) +
               single("deleted_total", "counter", "Records deleted.", deleted_) +
               single("compactions_total", "counter", "Major compactions finished.", store_->compactions()) +
               single("freed_bytes_total", "counter", "Bytes that compactions freed.", store_->freed_bytes()) +
               single("stored_bytes", "gauge", "Bytes on disk.", store_->stored_bytes());
    }

    PropertyStore<Kv, C>* store_;
    std::stop_token stop_;
    RequestMetrics metrics_;
    std::atomic<std::uint64_t> inserted_{0};
    std::atomic<std::uint64_t> deleted_{0};
};

}  // namespace dredge::properties::detail
