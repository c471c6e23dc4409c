#pragma once

#include <dredge/hudi.hpp>

#include "merge_models.hpp"

namespace pin {

static_assert(std::equality_comparable<hudi::Config>);

PIN_FIELDS(hudi::Config, FIELD(name, std::string), FIELD(type, hudi::TableType), FIELD(version, int),
           FIELD(merge_mode, MergeMode), FIELD(custom_strategy, std::string), FIELD(key_fields, Names),
           FIELD(ordering_fields, Names), FIELD(populates_meta_fields, bool), FIELD(properties, TextMap));
PIN_FIELDS(hudi::Instant, FIELD(time, std::string), FIELD(completion_time, std::string), FIELD(action, std::string),
           FIELD(state, hudi::InstantState), FIELD(is_archived, bool));
PIN_FIELDS(hudi::DataFile, FIELD(path, std::string), FIELD(bytes, std::uint64_t), FIELD(instant, std::string));
PIN_FIELDS(hudi::FileSlice, FIELD(base, std::optional<hudi::DataFile>), FIELD(logs, std::vector<hudi::DataFile>));
PIN_FIELDS(hudi::FileGroup, FIELD(partition, std::string), FIELD(id, std::string), FIELD(current, hudi::FileSlice),
           FIELD(superseded, std::vector<hudi::FileSlice>), FIELD(missing_paths, Names), FIELD(is_replaced, bool),
           FIELD(has_pending_compaction, bool));
PIN_FIELDS(hudi::Table, FIELD(path, std::string), FIELD(config, hudi::Config),
           FIELD(timeline, std::vector<hudi::Instant>), FIELD(file_groups, std::vector<hudi::FileGroup>),
           FIELD(notices, Names), FIELD(history, decltype(hudi::Table::history)));
PIN_FIELDS(hudi::OpenOptions, FIELD(as_of, std::optional<std::string>), FIELD(threads, std::size_t));
PIN_FIELDS(hudi::ReadOptions, FIELD(columns, Names), FIELD(read_optimized, bool), FIELD(keep_order, bool),
           FIELD(on_notice, std::function<void(const std::string&)>), FIELD(threads, std::size_t));

inline void hudi_tables(const hudi::FileSlice& slice, const hudi::FileGroup& group) {
    enumerators({hudi::TableType::copy_on_write, hudi::TableType::merge_on_read});
    enumerators({hudi::InstantState::requested, hudi::InstantState::inflight, hudi::InstantState::completed});
    static_assert(hudi::to_string(hudi::TableType::copy_on_write) == "COPY_ON_WRITE");
    static_assert(hudi::to_string(hudi::InstantState::inflight) == "inflight");

    returns<hudi::Table>(hudi::open_table(fs, text));
    returns<hudi::Table>(hudi::open_table(fs, text, given<hudi::OpenOptions>()));
    returns<std::string_view>(given<hudi::Config>().property({text, text}));
    returns<std::uint64_t>(slice.base_bytes());
    returns<std::uint64_t>(slice.log_bytes());
    returns<std::uint64_t>(group.superseded_bytes());
    returns<bool>(hudi::needs_compaction_more(group, group));
}

inline void hudi_reading(const hudi::Table& table, const hudi::ReadOptions& options) {
    returns<BatchStream>(hudi::read(fs, table));
    returns<BatchStream>(hudi::read(fs, table, options));
    returns<BatchStream>(hudi::read(fs, table, Merger<OwnEmptyPolicy>{}));
    returns<BatchStream>(hudi::read(fs, table, Merger<OwnPolicy>{}, options));
    returns<BatchStream>(hudi::read(fs, table, Merger<OwnPolicyWithSettings>{}, options, given<OwnSettings>()));
}

}  // namespace pin
