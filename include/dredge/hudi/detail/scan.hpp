#pragma once

#include <dredge/hudi/detail/block_rows.hpp>
#include <dredge/hudi/detail/columns.hpp>
#include <dredge/hudi/detail/delete_block.hpp>
#include <dredge/hudi/detail/slice_logs.hpp>
#include <dredge/hudi/read_options.hpp>
#include <dredge/merge/detail/engine.hpp>

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

namespace columnar = dredge::detail::columnar;

/// One read of a table: turns each file group into batches. Several threads use it at once.
class Scan : public std::enable_shared_from_this<Scan> {
public:
    /// Without a `rule`, logs are ignored.
    Scan(AnyFs fs, Table table, std::shared_ptr<const columnar::Rule> rule, ReadOptions options, TableSchema& schema,
         dredge::detail::PageSource pages = {})
        : fs_(std::move(fs)),
          table_(std::move(table)),
          options_(std::move(options)),
          pages_(std::move(pages)),
          plain_(schema, options_.columns, table_.path),
          merged_(plain_) {
        std::erase_if(table_.file_groups, [&](const FileGroup& group) {
            return !group.current.base && (!rule || group.current.logs.empty());
        });
        // With few file groups, the threads go inside each.
        threads_per_group_ = std::max<std::size_t>(
            1, dredge::detail::thread_count(options_.threads) / std::max<std::size_t>(1, group_count()));
        const auto has_logs = [](const FileGroup& group) { return !group.current.logs.empty(); };
        if (rule && std::ranges::any_of(table_.file_groups, has_logs)) {
            plan_merge(std::move(rule), schema);
        }
    }

    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return plain_.output(); }
    [[nodiscard]] std::size_t group_count() const { return table_.file_groups.size(); }

    /// Of the groups that have been read. All of a group's changes are counted by the time `read_group` returns.
    [[nodiscard]] const columnar::Tally& tally() const { return *tally_; }

    [[nodiscard]] BatchCursor read_group(std::size_t group) const {
        const FileSlice& slice = table_.file_groups[group].current;
        std::vector<SliceBlock> blocks = job_ ? blocks_of(slice) : std::vector<SliceBlock>();
        if (blocks.empty()) {
            return [self = shared_from_this(), base = read_base(slice, plain_)]() -> Batch {
                const Batch batch = base().batch;
                return batch ? self->plain_.to_output(*batch) : nullptr;
            };
        }
        return columnar::run_merge(job_, read_base(slice, merged_), read_changes(std::move(blocks)));
    }

    /// What `read_group` would merge, base first. It lets a benchmark measure reading alone.
    [[nodiscard]] std::pair<columnar::InputCursor, columnar::InputCursor> inputs_of_group(std::size_t group) const {
        const FileSlice& slice = table_.file_groups[group].current;
        return {read_base(slice, merged_), read_changes(blocks_of(slice))};
    }

private:
    void plan_merge(std::shared_ptr<const columnar::Rule> rule, TableSchema& schema) {
        const Config& config = table_.config;
        MergeOptions options{.key = {plan_key(schema)},
                             .memory_budget_bytes = options_.memory_bytes,
                             .spill_folder = options_.spill_folder,
                             .threads = threads_per_group_};
        arrow::FieldVector delete_fields{merged_.find(options.key[0])};
        for (const std::string& name : config.ordering_fields) {
            if (rule->mode() != MergeMode::commit_time && merged_.keep(schema, name)) {
                options.order_by.push_back(name);
                delete_fields.push_back(merged_.find(name));
            }
        }
        delete_schema_ = arrow::schema(delete_fields);
        for (const std::string_view name : rule->reads()) {
            merged_.keep(schema, std::string(name));
        }
        for (const DeleteMarker& marker : rule->markers()) {
            merged_.keep(schema, std::string(marker.field));
        }
        const std::string marker_field(config.property(
            {"hoodie.record.merge.property.hoodie.payload.delete.field", "hoodie.payload.delete.field"}));
        const std::string marker(config.property(
            {"hoodie.record.merge.property.hoodie.payload.delete.marker", "hoodie.payload.delete.marker"}));
        const bool has_marker = !marker.empty() && merged_.keep(schema, marker_field);

        columnar::Layout layout = columnar::make_layout(merged_.schema(), *rule, options, table_.path);
        if (has_marker) {
            layout.markers.push_back({*columnar::find_column(*layout.schema, marker_field), marker});
        }
        // The image of a row before an update. If no later image follows it, Hudi takes the row for deleted.
        layout.markers.push_back({*columnar::find_column(*layout.schema, operation_column), "-U"});
        layout.tally = tally_;
        layout.output = merged_.output();
        layout.drops_marked_base_rows = false;
        job_ = std::make_shared<columnar::Job>(columnar::Job{std::move(layout), std::move(rule), std::move(options)});
    }

    /// Returns the name of the key column.
    std::string plan_key(TableSchema& schema) {
        const Config& config = table_.config;
        if (config.populates_meta_fields) {
            merged_.keep(schema, "_hoodie_record_key");
            return "_hoodie_record_key";
        }
        // Only for these types is it certain that a delete block spells a key as we do.
        const auto is_usable = [&](const std::string& name) {
            const auto id = merged_.keep(schema, name) ? merged_.find(name)->type()->id() : arrow::Type::NA;
            return arrow::is_integer(id) || id == arrow::Type::STRING;
        };
        if (config.key_fields.empty() || !std::ranges::all_of(config.key_fields, is_usable)) {
            throw Error(
                ErrorKind::unsupported, table_.path,
                "merging logs without meta columns needs hoodie.table.recordkey.fields that are strings or integers");
        }
        const auto generator = config.property({"hoodie.table.keygenerator.type", "hoodie.table.keygenerator.class"});
        if (config.key_fields.size() == 1 &&
            dredge::detail::lower_case(generator).find("complex") != std::string::npos) {
            key_prefix_ = config.key_fields[0] + ":";  // Some releases write this, and some do not.
        }
        merged_.derive_key(config.key_fields);
        return Projection::derived_key;
    }

    [[nodiscard]] std::vector<SliceBlock> blocks_of(const FileSlice& slice) const {
        return blocks_to_apply(fs_, table_, slice, [&](const std::string& notice) {
            const std::scoped_lock lock(notice_mutex_);
            if (options_.on_notice) {
                options_.on_notice(notice);
            }
        });
    }

    [[nodiscard]] columnar::InputCursor read_base(const FileSlice& slice, const Projection& projection) const {
        if (!slice.base) {
            return [] { return columnar::Input{}; };
        }
        const std::string path = join_path(table_.path, slice.base->path);
        const auto file = std::make_shared<dredge::detail::ParquetFile>(fs_, path, slice.base->bytes);
        file->read_in_pieces(pages_);
        const BatchStream batches =
            dredge::detail::read_parquet_columns(file, projection.schema().get(), threads_per_group_);
        return
            [self = shared_from_this(), &projection, next = columnar::inputs_of(batches, columnar::BatchRole::base)] {
                columnar::Input input = next();
                input.batch = input.batch ? projection.conform(*input.batch, Widening::by_digits, input.file) : nullptr;
                return input;
            };
    }

    /// With one thread it decodes a batch at a time, and otherwise a block for each thread.
    [[nodiscard]] columnar::InputCursor read_changes(std::vector<SliceBlock> blocks) const {
        return [self = shared_from_this(), blocks = std::deque(blocks.begin(), blocks.end()),
                open = std::deque<columnar::InputCursor>()]() mutable {
            while (!open.empty() || !(open = self->open_blocks(blocks)).empty()) {
                if (columnar::Input input = open.front()(); input.batch) {
                    self->tally_->changes += static_cast<std::uint64_t>(input.batch->num_rows());
                    return input;
                }
                open.pop_front();
            }
            return columnar::Input{};
        };
    }

    /// Takes the first few of `blocks`. Large ones are never decoded ahead.
    [[nodiscard]] std::deque<columnar::InputCursor> open_blocks(std::deque<SliceBlock>& blocks) const {
        std::deque<columnar::InputCursor> open;
        for (std::uint64_t bytes = 0; !blocks.empty() && open.size() < threads_per_group_; blocks.pop_front()) {
            bytes += blocks.front().block.place.length;
            if (!open.empty() && bytes > options_.memory_bytes / 8) {
                break;
            }
            open.push_back(open_block(blocks.front()));
        }
        if (open.size() > 1) {
            dredge::detail::parallel_for(open.size(), open.size(),
                                         [&](std::size_t i) { open[i] = read_ahead(open[i]); });
        }
        return open;
    }

    static columnar::InputCursor read_ahead(const columnar::InputCursor& next) {
        std::vector<columnar::Input> inputs{next()};
        while (inputs.back().batch) {
            inputs.push_back(next());
        }
        return [inputs = std::move(inputs), i = std::size_t{0}]() mutable { return std::move(inputs.at(i++)); };
    }

    [[nodiscard]] columnar::InputCursor open_block(const SliceBlock& source) const {
        using columnar::BatchRole;
        const LogBlock& block = source.block;
        const std::string& path = source.file->path;
        if (block.type == BlockType::deletes) {
            const auto read = [this, block, path] {
                return read_delete_block(block, delete_schema_, key_prefix_, path);
            };
            return columnar::inputs_of({path, delete_schema_, dredge::detail::once(read)}, BatchRole::deletes);
        }
        const Widening widening =
            block.type == BlockType::avro && table_.config.version < 9 ? Widening::by_value : Widening::by_digits;
        const BatchRole role = block.header(Header::is_partial) == "true" ? BatchRole::partial : BatchRole::whole;
        return [this, next = rows_of_block(block, *merged_.schema(), path), widening, role, path] {
            const Batch batch = next();
            return columnar::Input{batch ? merged_.conform(*batch, widening, path) : nullptr, role, path};
        };
    }

    AnyFs fs_;
    Table table_;
    ReadOptions options_;
    dredge::detail::PageSource pages_;
    Projection plain_;   ///< For a slice with nothing to merge.
    Projection merged_;  ///< The same, and what merging needs.
    std::size_t threads_per_group_ = 1;
    columnar::SharedJob job_;  ///< Null if no slice has logs to merge.
    std::shared_ptr<arrow::Schema> delete_schema_;
    std::string key_prefix_;
    std::shared_ptr<columnar::Tally> tally_ = std::make_shared<columnar::Tally>();
    mutable std::mutex notice_mutex_;
};

}  // namespace dredge::hudi::detail
