#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin::in_properties {
using namespace dredge::properties;
PIN_NAME(properties::WorkCalendar);
PIN_TYPE(properties::WeeklyCalendar);
PIN_FIELDS(properties::WeeklyCalendar, FIELD(weekend, std::vector<std::chrono::weekday>), FIELD(exceptions, std::map<std::chrono::sys_days, bool>));
PIN_CALL((an<const properties::WeeklyCalendar&>().is_working_day(an<std::chrono::sys_days>())), bool);
PIN_TYPE(properties::AnyWorkCalendar);
PIN_CALL((an<const properties::AnyWorkCalendar&>().is_working_day(an<std::chrono::sys_days>())), bool);
PIN_CALL((dredge::properties::parse_date(an<std::string_view>(), an<Time>(), an<const OwnCalendar &>())), Time);
PIN_CALL((an<properties::KvBatch&>().reserve(an<std::size_t>(), an<std::size_t>())), void);
PIN_TYPE(properties::KvLoad);
PIN_CALL((an<properties::KvLoad&>().put(an<std::string_view>(), an<std::string_view>())), void);
PIN_CALL((an<properties::KvLoad&>().commit()), void);
PIN_NAME(properties::LoadsInBulk);
PIN_CALL((an<const properties::RocksKv&>().begin_load()), std::unique_ptr<properties::KvLoad>);
PIN_NAME(properties::Interruption);
PIN_NAME(properties::Scan);
PIN_CALL((dredge::properties::parse_work_calendar(an<std::string_view>(), an<std::string_view>())), properties::WeeklyCalendar);
PIN_CALL((dredge::properties::as_json(an<const properties::Marker &>())), JsonValue);
PIN_CALL((dredge::properties::as_json(an<const std::vector<properties::Marker> &>())), JsonValue);
PIN_CALL((dredge::properties::as_json(an<const properties::CompactionReport &>())), JsonValue);
PIN_CALL((dredge::properties::listening_json(an<const std::string &>(), an<const std::string &>(), an<const std::optional<std::string> &>())), JsonValue);
PIN_TYPE(properties::ClientOptions);
PIN_FIELDS(properties::ClientOptions, FIELD(user, std::string), FIELD(password, std::string), FIELD(ca_file, std::string));
PIN_TYPE(properties::Client);
PIN_CALL((properties::Client(an<std::string>(), an<properties::ClientOptions>())), properties::Client);
PIN_CALL((an<properties::Client&>().is_url(an<std::string_view>())), bool);
PIN_CALL((an<const properties::Client&>().markers(an<const properties::MarkerFilter &>())), JsonValue);
PIN_CALL((an<const properties::Client&>().compact()), JsonValue);
PIN_CALL((dredge::properties::random_password()), std::string);
PIN_FIELDS(properties::ListenOptions, FIELD(host, std::string), FIELD(port, int), FIELD(certificate_file, std::string), FIELD(key_file, std::string), FIELD(max_connections, std::size_t), FIELD(idle_timeout, std::chrono::seconds), FIELD(least_bytes_per_second, std::size_t), FIELD(login_timeout, Duration), FIELD(shutdown_timeout, Duration));
PIN_FIELDS(properties::RouteOptions, FIELD(user, std::string), FIELD(password, std::string), FIELD(max_body_bytes, std::size_t), FIELD(request_timeout, Duration), FIELD(calendar, properties::AnyWorkCalendar));
}
