#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin::in_testing {
using namespace dredge::testing;
PIN_CALL((dredge::testing::operation_of(an<Call>())), testing::Operation);
PIN_CALL((dredge::testing::check_file_system_laws(an<const OwnFs &>(), an<std::string_view>(), an<const OwnClock &>())), testing::Violations);
PIN_CALL((dredge::testing::check_readable_file_system_laws(an<const OwnReadableFs &>(), an<std::string_view>())), testing::Violations);
PIN_NAME(testing::FlatFs);
PIN_NAME(testing::AvroDatum);
PIN_NAME(testing::commit_with_fault);
PIN_CALL((dredge::testing::check_update_laws(an<const OwnCatalog &>(), an<const std::string &>())), testing::Violations);
PIN_CALL((dredge::testing::encode_iceberg_value(an<const sql::Type &>(), an<const sql::Value &>())), std::string);
PIN_TYPE(testing::MockPointer);
PIN_TYPE(testing::MockPointer::Rule);
PIN_CALL((an<const testing::MockPointer&>().with_rule(an<testing::MockPointer::Rule>())), testing::MockPointer);
PIN_CALL((an<const testing::MockPointer&>().put(an<const std::string &>(), an<std::string>())), void);
PIN_CALL((an<const testing::MockPointer&>().get(an<const iceberg::Identifier &>())), std::string);
PIN_CALL((an<const testing::MockPointer&>().compare_and_swap(an<const iceberg::Identifier &>(), an<const iceberg::PointerSwap &>())), void);
PIN_CALL((an<const testing::MockPointer&>().list()), iceberg::CatalogListing);
PIN_CALL((an<const testing::MockPointer&>().list(an<std::size_t>())), iceberg::CatalogListing);
PIN_CALL((an<const testing::MockPointer&>().reads()), int);
PIN_CALL((dredge::testing::check_pointer_laws(an<const OwnPointer &>(), an<const std::string &>())), testing::Violations);
PIN_TYPE(testing::ListedCalendar);
PIN_FIELDS(testing::ListedCalendar, FIELD(working_days, std::set<std::chrono::sys_days>));
PIN_CALL((an<const testing::ListedCalendar&>().is_working_day(an<std::chrono::sys_days>())), bool);
PIN_CALL((dredge::testing::check_work_calendar_laws(an<const OwnCalendar &>(), an<std::chrono::year>())), testing::Violations);
}
