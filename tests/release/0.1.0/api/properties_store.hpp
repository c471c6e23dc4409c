#pragma once

#include <dredge/properties.hpp>

#include "properties_policies.hpp"

namespace pin {

using OwnStore = properties::PropertyStore<OwnKv, OwnClock>;

static_assert(std::same_as<properties::NamedValues, TextMap>);
static_assert(properties::entity_tags_type == "$entity_tags");
static_assert(std::equality_comparable<properties::Record> && std::equality_comparable<properties::Marker>);

PIN_FIELDS(properties::Record, FIELD(type, std::string), FIELD(entity, std::string), FIELD(key, TextMap),
           FIELD(tags, TextMap), FIELD(date, std::optional<Time>));
PIN_FIELDS(properties::Query, FIELD(type, std::string), FIELD(entities, Names), FIELD(key, TextMap),
           FIELD(exact_match, bool), FIELD(start, Time), FIELD(end, Time), FIELD(key_tag_expression, std::string),
           FIELD(offset, std::optional<Duration>), FIELD(merge, bool), FIELD(limit, std::size_t));
PIN_FIELDS(properties::DeleteFilter, FIELD(type, std::string), FIELD(entity, std::string), FIELD(key, TextMap),
           FIELD(exact_match, bool), FIELD(start, Time), FIELD(end, Time));
PIN_FIELDS(properties::Marker, FIELD(type, std::string), FIELD(entity, std::string), FIELD(key, TextMap),
           FIELD(time, Time));
PIN_FIELDS(properties::MarkerFilter, FIELD(type, std::string), FIELD(entity, std::string), FIELD(limit, std::size_t));
PIN_FIELDS(properties::CompactionReport, FIELD(markers_removed, std::uint64_t), FIELD(values_removed, std::uint64_t),
           FIELD(bytes_before, std::uint64_t), FIELD(bytes_after, std::uint64_t));

inline void opening_stores(const OwnKv& kv) {
    static_assert(std::same_as<properties::PropertyStore<OwnKv>, properties::PropertyStore<OwnKv, SystemClock>>);
    returns<properties::PropertyStore<OwnKv>>(properties::PropertyStore(kv));
    returns<OwnStore>(properties::PropertyStore(kv, clock));
    returns<OwnStore>(OwnStore(kv, clock, properties::Durability::buffered));
}

inline void reading_properties(const OwnStore& store, Time time) {
    returns<const OwnClock&>(store.clock());
    returns<std::uint64_t>(store.stored_bytes());
    returns<std::vector<properties::Record>>(store.query(given<properties::Query>()));
    returns<Names>(store.types(text));
    returns<Names>(store.types(text, time));
    returns<std::vector<properties::Marker>>(store.markers());
    returns<std::vector<properties::Marker>>(store.markers(given<properties::MarkerFilter>()));
    returns<std::uint64_t>(store.compactions());
    returns<std::uint64_t>(store.freed_bytes());
    returns<Time>(properties::parse_date(text, time));
}

inline void changing_properties(OwnStore& store) {
    store.insert(given<std::span<const properties::Record>>());
    store.insert(given<properties::Record>());
    returns<std::size_t>(store.remove(given<std::span<const properties::DeleteFilter>>()));
    returns<std::size_t>(store.remove(given<properties::DeleteFilter>()));
    store.remove_entity(text);

    returns<properties::CompactionReport>(store.compact());
    returns<properties::CompactionReport>(store.compact(given<std::stop_token>()));
    returns<std::uint64_t>(given<properties::CompactionReport>().freed_bytes());
    const auto on_done = [](const properties::CompactionReport& /*report*/) {};
    const auto on_error = [](const Error& /*error*/) {};
    returns<std::jthread>(store.compact_in_background(given<Schedule>(), on_done, on_error));
}

}  // namespace pin
