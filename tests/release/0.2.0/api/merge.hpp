#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin {
PIN_NAME(KeyOf);
PIN_NAME(key_of);
PIN_TYPE(KeyLess);
PIN_ENUMERATOR(KeyState::live, 0);
PIN_ENUMERATOR(KeyState::deleted, 1);
PIN_ENUMERATOR(KeyState::erased, 2);
PIN_TYPE(PolicyMembers);
PIN_FIELDS(PolicyMembers, FIELD(decide, bool), FIELD(combine, bool), FIELD(should_flush, bool), FIELD(can_fold, bool), FIELD(delete_marker, bool));
PIN_TYPE(FoldOptions);
PIN_FIELDS(FoldOptions, FIELD(filter_base, bool));
PIN_ENUMERATOR(Compaction::minor, 0);
PIN_ENUMERATOR(Compaction::major, 1);
PIN_NAME(merge_runs);
PIN_NAME(merged_runs);
PIN_TYPE(CommitTime::HadNoFunctions);
PIN_NAME(StrictMergePolicy);
PIN_TYPE(DeletedWhen);
PIN_FIELDS(DeletedWhen, FIELD(column, std::string), FIELD(value, std::string));
PIN_FIELDS(MergeOptions, FIELD(key, std::vector<std::string>), FIELD(order_by, std::vector<std::string>), FIELD(partial, bool), FIELD(deleted_column, std::optional<std::string>), FIELD(memory_budget_bytes, uint64_t), FIELD(spill_folder, std::string), FIELD(threads, std::size_t), FIELD(filter_base, bool), FIELD(deleted_when, std::vector<DeletedWhen>));
PIN_TYPE(FileMergeOptions);
PIN_FIELDS(FileMergeOptions, FIELD(merge, MergeOptions), FIELD(delimiter, std::optional<char>), FIELD(progress, std::function<void (std::size_t, std::size_t)>), FIELD(stop, std::stop_token));
PIN_TYPE(FileMerge);
PIN_CALL((FileMerge(an<FileMergeOptions>())), FileMerge);
PIN_CALL((an<FileMerge&>().add(an<const AnyFs &>(), an<std::string_view>())), FileMerge &);
PIN_CALL((an<FileMerge&>().add(an<const OwnReadableFs &>(), an<std::string_view>())), FileMerge &);
PIN_CALL((an<FileMerge&>().add(an<const BatchStream &>())), FileMerge &);
PIN_CALL((an<const FileMerge&>().require_outside_inputs(an<std::string_view>())), void);
PIN_CALL((an<const FileMerge&>().rows()), BatchStream);
}
