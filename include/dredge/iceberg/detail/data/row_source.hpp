#pragma once

#include <dredge/iceberg/detail/data/delete_resolver.hpp>
#include <dredge/iceberg/scan/row_options.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// The files of a read, and their deleted rows. Those are found for many files of a partition at once, when the first
/// of them is opened.
class RowSource {
public:
    RowSource(AnyFs fs, Table table, const RowOptions& options)
        : fs_(std::move(fs)),
          table_(std::move(table)),
          key_bytes_(options.memory_bytes / 4),
          threads_(options.read.threads) {
        const ChosenSnapshot chosen = choose_snapshot(table_.metadata(), options.snapshot);
        choose_fields(chosen.schema->id, options.columns);
        const Pruner pruner(options.filter.expression(), table_.metadata(), *chosen.schema);
        if (chosen.snapshot == nullptr) {
            return;
        }
        LiveListing listing(selection_by(pruner, false), options.read);
        listing.load(fs_, table_, *chosen.snapshot);
        deletes_ = listing.deletes();
        std::map<std::string, std::size_t> open_batches;
        for (const ListedFile* listed : listing.files()) {
            require_readable(*listed);
            const auto open = open_batches.try_emplace(partition_key_of(listed->file), batches_.size()).first;
            if (open->second == batches_.size() || batches_[open->second].rows > most_batch_rows) {
                open->second = batches_.size();
                batches_.emplace_back();
            }
            Batch& batch = batches_[open->second];
            inputs_.push_back(input_of(listed->file));
            inputs_.back().record = std::to_string(places_.size());
            places_.emplace_back(open->second, batch.files.size());
            batch.rows += inputs_.back().rows.value_or(0);
            batch.files.push_back(*listed);
        }
    }

    [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
    [[nodiscard]] std::vector<rewrite::Input> take_inputs() { return std::move(inputs_); }

    /// Once for each input, on any thread.
    [[nodiscard]] rewrite::Amendments amend(const rewrite::Input& input) {
        const auto [number, position] = places_.at(parse_integer<std::size_t>(input.record).value());
        Batch& batch = batches_[number];
        const std::scoped_lock lock(mutex_);
        if (batch.deleted.empty()) {
            batch.deleted = DeleteResolver(fs_, table_, deletes_, batch.files, key_bytes_, threads_).run();
        }
        return {std::exchange(batch.deleted[position], {}),
                fills_of(batch.files[position].file, table_.metadata(), fields_)};
    }

private:
    /// Their deleted rows take at most a bit for each.
    static constexpr std::uint64_t most_batch_rows = std::uint64_t{1} << 27U;

    struct Batch {
        std::vector<ListedFile> files{};
        std::uint64_t rows = 0;
        std::vector<RowSet> deleted{};
    };

    /// A geometry is its well-known binary.
    static void take_shapes_as_bytes(std::vector<Field>& fields) {
        for (Field& field : fields) {
            if (field.type.name.starts_with("geometry") || field.type.name.starts_with("geography")) {
                field.type.kind = TypeKind::binary;
            }
            take_shapes_as_bytes(field.children);
        }
    }

    void choose_fields(std::int32_t schema_id, const std::vector<std::string>& columns) {
        fields_ = fields_of(table_, schema_id);
        take_shapes_as_bytes(fields_);
        for (Field& field : lineage_fields()) {
            const auto names_it = [&](const std::string& name) { return lower_case(trim(name)) == field.name; };
            if (std::ranges::any_of(columns, names_it) && std::ranges::count(fields_, field.name, &Field::name) == 0) {
                fields_.push_back(std::move(field));
            }
        }
    }

    void require_readable(const ListedFile& listed) const {
        if (const std::string cause = why_unreadable(listed.file); !cause.empty()) {
            throw Error(ErrorKind::unsupported, listed.file.path, "this file " + cause);
        }
        static_cast<void>(readable_path(table_, listed.file.recorded_path));
    }

    AnyFs fs_;
    Table table_;
    std::uint64_t key_bytes_;
    std::size_t threads_;
    std::vector<Field> fields_;
    std::vector<ContentFile> deletes_;
    std::vector<rewrite::Input> inputs_;
    std::vector<std::pair<std::size_t, std::size_t>> places_;  ///< Of each input: its batch, and its position there.
    std::vector<Batch> batches_;
    std::mutex mutex_;
};

}  // namespace dredge::iceberg::detail
