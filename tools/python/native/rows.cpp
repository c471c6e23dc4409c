// Rows come and go by the Arrow PyCapsule interface.
#include <dredge/lake/frontend/rows.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/merge/files.hpp>

#include "rows.hpp"

#include <arrow/c/bridge.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace dredge::python {

namespace {

/// A reader may or may not hold the GIL, and an input that is written in Python needs it on another thread.
template <class Action>
auto whoever_has_the_gil(Action action) {
    if (!nb::is_alive()) {
        return action();
    }
    const nb::gil_scoped_acquire held;
    const nb::gil_scoped_release released;
    return action();
}

/// One reader's pass over some rows, which it takes only when the first batch is asked for.
class Reading {
public:
    explicit Reading(Rows rows) : rows_(std::move(rows)) {}

    [[nodiscard]] std::shared_ptr<arrow::RecordBatch> next() {
        const std::scoped_lock lock(mutex_);
        if (is_closed_) {
            throw Error(ErrorKind::cancelled, "", "Python is exiting");
        }
        return (stream_ ? *stream_ : stream_.emplace(rows_.take())).next();
    }

    /// Ends the threads that read ahead.
    void close() {
        const std::scoped_lock lock(mutex_);
        is_closed_ = true;
        stream_.reset();
    }

private:
    Rows rows_;
    std::mutex mutex_;
    std::optional<BatchStream> stream_;
    bool is_closed_ = false;
};

/// The GIL guards them.
std::vector<std::weak_ptr<Reading>>& readings() {
    static std::vector<std::weak_ptr<Reading>> all;
    return all;
}

/// A thread that called into Python while it exits would end the process.
void close_readings() {
    const std::vector<std::weak_ptr<Reading>> all = std::exchange(readings(), {});
    const nb::gil_scoped_release released;
    for (const std::weak_ptr<Reading>& each : all) {
        if (const auto reading = each.lock()) {
            reading->close();
        }
    }
}

BatchStream stream_of(const Rows& rows) {
    const std::shared_ptr<Reading> reading(new Reading(rows),
                                           [](Reading* ended) { whoever_has_the_gil([&] { delete ended; }); });
    std::erase_if(readings(), [](const auto& each) { return each.expired(); });
    readings().push_back(reading);
    return {"the rows", rows.schema(), [reading] { return whoever_has_the_gil([&] { return reading->next(); }); }};
}

template <class Struct, class Export>
nb::capsule capsule_of(const char* name, Export export_to) {
    auto exported = std::make_unique<Struct>();
    if (const arrow::Status status = export_to(exported.get()); !status.ok()) {
        throw Error(ErrorKind::unsupported, "", status.message());
    }
    return {exported.release(), name, [](void* pointer) noexcept {
                const std::unique_ptr<Struct> owned(static_cast<Struct*>(pointer));
                if (owned->release != nullptr) {
                    owned->release(owned.get());
                }
            }};
}

BatchStream import_stream(const std::string& name, const nb::capsule& capsule) {
    auto* const stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
    if (stream == nullptr) {
        throw nb::python_error();
    }
    const auto reader = arrow::ImportRecordBatchReader(stream);
    if (!reader.ok()) {
        throw Error(ErrorKind::invalid_argument, name, reader.status().message());
    }
    return {name, *reader};
}

Answer write_rows(const Rows& rows, const std::string& name) {
    const Connection& through = rows.connection();
    const lake::RowOutput output(through.stores(), name);
    if (rows.source().check_output) {
        rows.source().check_output(output.place());
    }
    return Answer::of(
        lake::as_json(output.write(rows.take(output.is_text()), through.threads(), through.call.stop_token())));
}

using MergeInput = std::variant<std::string, BatchStream>;

Rows merge(const Connection& through, const std::vector<MergeInput>& inputs, const MergeOptions& given,
           const std::optional<std::string>& delimiter) {
    if (delimiter && delimiter->size() != 1) {
        throw Error(ErrorKind::invalid_argument, "", "option `delimiter` takes one character");
    }
    FileMergeOptions options{.merge = given,
                             .delimiter = delimiter ? std::optional(delimiter->front()) : std::nullopt,
                             .progress = through.call.reporter("merging")};
    options.merge.threads = through.threads();
    const auto latest = std::make_shared<std::optional<FileMerge>>();
    const auto open = [latest, options, inputs, through](bool /*as_text*/) {
        FileMergeOptions stoppable = options;
        stoppable.stop = through.call.stop_token();
        FileMerge& files = latest->emplace(stoppable);
        for (const MergeInput& input : inputs) {
            if (const auto* path = std::get_if<std::string>(&input)) {
                const Location place = through.stores().open(*path);
                files.add(place.fs, place.path);
            } else {
                files.add(std::get<BatchStream>(input));
            }
        }
        return files.rows();
    };
    const auto is_path = [](const MergeInput& input) { return std::holds_alternative<std::string>(input); };
    const auto check_output = [latest](const Location& output) { latest->value().require_outside_inputs(output.path); };
    return {through, {open, std::ranges::all_of(inputs, is_path), check_output}};
}

void bind_merges(nb::module_& module) {
    nb::class_<BatchStream>(module, "Stream").def(nb::new_(&import_stream));
    nb::class_<MergeOptions>(module, "MergeOptions")
        .def(nb::init<>())
        .def_rw("key", &MergeOptions::key)
        .def_rw("order_by", &MergeOptions::order_by)
        .def_rw("partial", &MergeOptions::partial)
        .def_rw("deleted_column", &MergeOptions::deleted_column)
        .def_rw("spill_folder", &MergeOptions::spill_folder)
        .def("set_memory",
             [](MergeOptions& options, const std::string& size) { options.memory_budget_bytes = parse_size(size); })
        .def("add_marker", [](MergeOptions& options, const std::string& column, const std::string& value) {
            options.deleted_when.push_back({column, value});
        });
    def_call(module, "merge", &merge);
}

}  // namespace

void bind_rows(nb::module_& module) {
    nb::class_<Rows>(module, "Rows")
        .def("columns", [](const Rows& rows) { return rows.schema()->field_names(); })
        .def("call", [](const Rows& rows) { return rows.connection().call; })
        .def("write", &write_rows, WithoutGil())
        .def("schema",
             [](const Rows& rows) {
                 return capsule_of<ArrowSchema>(
                     "arrow_schema", [&](ArrowSchema* out) { return arrow::ExportSchema(*rows.schema(), out); });
             })
        .def("stream", [](const Rows& rows) {
            return capsule_of<ArrowArrayStream>("arrow_array_stream", [&](ArrowArrayStream* out) {
                return arrow::ExportRecordBatchReader(stream_of(rows).to_reader(), out);
            });
        });
    module.def("close_readings", &close_readings);
    bind_merges(module);
}

}  // namespace dredge::python
