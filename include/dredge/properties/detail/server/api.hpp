#pragma once

#include <dredge/properties/detail/server/call.hpp>
#include <dredge/properties/detail/server/metrics.hpp>
#include <dredge/properties/detail/server/requests.hpp>
#include <dredge/properties/json.hpp>
#include <dredge/properties/store.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

/// The body of a reply. That of a long one comes a piece at a time.
struct Reply {
    std::string text{};
    /// Adds the next piece to an empty text, and says whether more follow. A reply that is whole has none.
    std::function<bool(std::string&)> more{};
};

/// A JSON array of what `next` gives, between `start` and `end`.
inline Reply list_reply(std::string start, std::function<std::optional<dredge::JsonValue>()> next, std::string end) {
    constexpr std::size_t piece_bytes = std::size_t{64} << 10U;
    auto fill = [next = std::move(next), end = std::move(end), separator = ""](std::string& text) mutable {
        while (text.size() < piece_bytes) {
            const std::optional<dredge::JsonValue> item = next();
            if (!item) {
                text += end;
                return false;
            }
            text.append(std::exchange(separator, ",")).append(format_json(*item));
        }
        return true;
    };
    Reply reply{.text = std::move(start)};
    if (fill(reply.text)) {
        reply.more = std::move(fill);
    }
    return reply;
}

/// The pattern that matches just this name.
inline std::string literal_pattern(std::string_view name) {
    std::string pattern;
    for (const char letter : name) {
        pattern.append(letter == '*' || letter == '?' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
    }
    return pattern;
}

/// The records of a request's queries, one query after another.
template <class Store>
class QueryResults {
public:
    QueryResults(const Store& store, std::vector<QueryRequest> requests, Interruption interruption)
        : store_(&store), requests_(std::move(requests)), interruption_(std::move(interruption)) {
        // Once a reply has begun, it is too late to refuse. The first is checked as it opens.
        for (std::size_t i = 1; i < requests_.size(); ++i) {
            for_item(i, [&] { std::ignore = CheckedQuery(requests_[i].query); });
        }
    }

    std::optional<dredge::JsonValue> operator()() {
        for (; current_ < requests_.size(); ++current_, scan_.reset()) {
            if (!scan_) {
                for_item(current_, [&] { scan_ = store_->scan(std::move(requests_[current_].query), interruption_); });
            }
            if (const std::optional<Record> record = scan_->next()) {
                return as_item(*record);
            }
        }
        return std::nullopt;
    }

private:
    dredge::JsonValue as_item(const Record& record) {
        dredge::JsonValue item;
        item["type"] = record.type;
        item["entity"] = record.entity;
        item["key"] = record.key;
        item["tags"] = record.tags;
        item["date"] = format_time(*record.date);
        if (requests_[current_].add_meta) {
            item["meta"]["entity"] = {{"name", record.entity}, {"enabled", true}, {"tags", tags_of(record.entity)}};
        }
        return item;
    }

    const NamedValues& tags_of(const std::string& entity) {
        if (entity != tagged_.entity) {
            const auto own =
                store_->query({.type = std::string(entity_tags_type), .entities = {literal_pattern(entity)}});
            tagged_ = own.empty() ? Record{.type = "", .entity = entity} : own.front();
        }
        return tagged_.tags;
    }

    const Store* store_;
    std::vector<QueryRequest> requests_;
    Interruption interruption_;
    std::size_t current_ = 0;
    std::optional<Scan<Record>> scan_;
    Record tagged_;  ///< The last entity whose own tags were asked for.
};

/// The routes, apart from HTTP itself.
template <KeyValueStore Kv, Clock C>
class Api {
public:
    /// `stop` cancels compactions.
    Api(PropertyStore<Kv, C>& store, AnyWorkCalendar calendar, std::stop_token stop)
        : store_(&store), calendar_(std::move(calendar)), stop_(std::move(stop)) {}

    Reply answer(const Call& call, std::string_view body, const Interruption& interruption) {
        const Today today{store_->clock().now(), &calendar_};
        switch (call.route) {
            case Route::insert: insert(read_records(body)); break;
            case Route::query: return query(read_queries(body, today), interruption);
            case Route::remove: return remove(read_delete_filters(body, today), interruption);
            case Route::types: return types(call, today);
            case Route::records:
                return query({{Query{.type = call.type, .entities = {literal_pattern(call.entity)}}}}, interruption);
            case Route::remove_entity: store_->remove_entity(call.entity); break;
            case Route::markers: return markers(call, interruption);
            case Route::compact: return {format_json(as_json(store_->compact(stop_)))};
            case Route::metrics: return {metrics_text()};
            case Route::ping:
            case Route::unknown: break;
        }
        return {};
    }

    RequestMetrics& metrics() { return metrics_; }

private:
    void insert(const std::vector<Record>& records) {
        store_->insert(records);
        inserted_ += records.size();
    }

    Reply remove(const std::vector<DeleteFilter>& filters, const Interruption& interruption) {
        const std::size_t count = store_->remove(filters, interruption);
        deleted_ += count;
        return {format_json({{"deleted", count}})};
    }

    [[nodiscard]] Reply query(std::vector<QueryRequest> requests, const Interruption& interruption) const {
        return list_reply("[", QueryResults(*store_, std::move(requests), interruption), "]");
    }

    [[nodiscard]] Reply types(const Call& call, const Today& today) const {
        const std::string since = call.parameter("minInsertDate");
        return {format_json(store_->types(call.entity, since.empty() ? Time::min() : today.parse(since)))};
    }

    [[nodiscard]] Reply markers(const Call& call, const Interruption& interruption) const {
        const std::string text = call.parameter("limit");
        const auto limit = dredge::detail::parse_integer<std::size_t>(text.empty() ? "0" : text);
        if (!limit) {
            reject("limit must be a whole number that is not negative");
        }
        const MarkerFilter filter{call.parameter("type"), call.parameter("entity"), *limit};
        const auto next = [scan = store_->scan_markers(filter, interruption)]() mutable {
            const std::optional<Marker> marker = scan.next();
            return marker ? std::optional(as_json(*marker)) : std::nullopt;
        };
        return list_reply(R"({"markers":[)", next, "]}");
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
    AnyWorkCalendar calendar_;
    std::stop_token stop_;
    RequestMetrics metrics_;
    std::atomic<std::uint64_t> inserted_{0};
    std::atomic<std::uint64_t> deleted_{0};
};

}  // namespace dredge::properties::detail
