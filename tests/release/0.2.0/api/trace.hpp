#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin::in_trace {
using namespace dredge::trace;
PIN_TYPE(trace::Options);
PIN_FIELDS(trace::Options, FIELD(filter, sql::Filter), FIELD(places, std::vector<std::string>), FIELD(threads, std::size_t), FIELD(progress, std::function<void (std::size_t, std::size_t)>));
PIN_ENUMERATOR(trace::Kind::live, 0);
PIN_ENUMERATOR(trace::Kind::deleted_row, 1);
PIN_ENUMERATOR(trace::Kind::dropped_column, 2);
PIN_ENUMERATOR(trace::Kind::old_version, 3);
PIN_ENUMERATOR(trace::Kind::tag, 4);
PIN_ENUMERATOR(trace::Kind::branch, 5);
PIN_ENUMERATOR(trace::Kind::change_data, 6);
PIN_ENUMERATOR(trace::Kind::log_block, 7);
PIN_ENUMERATOR(trace::Kind::equality_delete, 8);
PIN_ENUMERATOR(trace::Kind::position_delete, 9);
PIN_ENUMERATOR(trace::Kind::orphan, 10);
PIN_ENUMERATOR(trace::Kind::leftover, 11);
PIN_ENUMERATOR(trace::Kind::trash, 12);
PIN_ENUMERATOR(trace::Kind::other_table, 13);
PIN_ENUMERATOR(trace::Kind::unknown_file, 14);
PIN_ENUMERATOR(trace::Kind::statistics, 15);
PIN_ENUMERATOR(trace::Kind::partition_value, 16);
PIN_ENUMERATOR(trace::Kind::checkpoint, 17);
PIN_ENUMERATOR(trace::Kind::checksum, 18);
PIN_ENUMERATOR(trace::Kind::dictionary, 19);
PIN_ENUMERATOR(trace::Kind::footer, 20);
PIN_ENUMERATOR(trace::Kind::metadata, 21);
PIN_CALL((dredge::trace::to_string(an<trace::Kind>())), std::string_view);
PIN_ENUMERATOR(trace::Hold::live_rows, 0);
PIN_ENUMERATOR(trace::Hold::latest_file, 1);
PIN_ENUMERATOR(trace::Hold::latest_pages, 2);
PIN_ENUMERATOR(trace::Hold::history, 3);
PIN_ENUMERATOR(trace::Hold::log, 4);
PIN_ENUMERATOR(trace::Hold::latest_commit, 5);
PIN_ENUMERATOR(trace::Hold::tombstone, 6);
PIN_ENUMERATOR(trace::Hold::latest_manifest, 7);
PIN_ENUMERATOR(trace::Hold::earlier_metadata, 8);
PIN_ENUMERATOR(trace::Hold::timeline, 9);
PIN_ENUMERATOR(trace::Hold::metadata_table, 10);
PIN_ENUMERATOR(trace::Hold::orphan, 11);
PIN_ENUMERATOR(trace::Hold::leftover, 12);
PIN_ENUMERATOR(trace::Hold::trash, 13);
PIN_ENUMERATOR(trace::Hold::other_table, 14);
PIN_ENUMERATOR(trace::Hold::nothing, 15);
PIN_ENUMERATOR(trace::Hold::empty_folder, 16);
PIN_ENUMERATOR(trace::Hold::unnamed_place, 17);
PIN_ENUMERATOR(trace::Hold::unknown, 18);
PIN_TYPE(trace::Ref);
PIN_FIELDS(trace::Ref, FIELD(kind, std::string), FIELD(name, std::string));
PIN_TYPE(trace::Holding);
PIN_FIELDS(trace::Holding, FIELD(holds, std::set<trace::Hold>), FIELD(held_by, std::string), FIELD(refs, std::set<trace::Ref>));
PIN_TYPE(trace::Finding);
PIN_DERIVED_FIELDS(trace::Finding, trace::Holding, FIELD(path, std::string), FIELD(kind, trace::Kind), FIELD(rows, uint64_t), FIELD(remedy, std::vector<std::string>));
PIN_TYPE(trace::Gap);
PIN_DERIVED_FIELDS(trace::Gap, trace::Holding, FIELD(path, std::string), FIELD(reason, std::string), FIELD(remedy, std::vector<std::string>));
PIN_TYPE(trace::Report);
PIN_FIELDS(trace::Report, FIELD(path, std::string), FIELD(format, RootKind), FIELD(found, std::vector<trace::Finding>), FIELD(unexamined, std::vector<trace::Gap>), FIELD(steps, std::vector<std::string>), FIELD(files_examined, uint64_t), FIELD(bytes_examined, uint64_t), FIELD(notices, std::vector<std::string>), FIELD(protected_snapshots, std::vector<int64_t>), FIELD(first_column, std::string));
PIN_CALL((an<const trace::Report&>().is_clean()), bool);
}
