#include <dredge/core/size.hpp>
#include <dredge/core/version.hpp>
#include <dredge/lake/shell.hpp>

#include "call.hpp"

#include <exception>
#include <map>
#include <string>
#include <string_view>

namespace dredge::python {

namespace {

using Names = std::map<std::string_view, std::string_view>;

std::string keyword_for(std::string_view option) {
    static const Names irregular{{"catalog_name", "name"},
                                 {"catalog_timeout", "timeout"},
                                 {"in_namespace", "namespace"},
                                 {"max_bytes", "max_delete"},
                                 {"max_files", "max_delete"}};
    return "the keyword `" + std::string(irregular.contains(option) ? irregular.at(option) : option) + "`";
}

std::string method_for(std::string_view function) {
    static const Names methods{{"find_tables", "Lake.tables()"},
                               {"list_trash", "Lake.trash()"},
                               {"undo", "Lake.undo()"},
                               {"write_checkpoint", "DeltaTable.checkpoint()"}};
    return methods.contains(function) ? std::string(methods.at(function)) : lake::command_spelling().function(function);
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const nb::object raised =
            nb::module_::import_("dredge.errors")
                .attr("_of_kind")(std::string(to_string(error.kind())), keywords().of(error.message()), error.path());
        PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
}

}  // namespace

const Spelling& keywords() {
    static const Spelling spelling{.option = keyword_for, .function = method_for};
    return spelling;
}

void bind_calls(nb::module_& module) {
    nb::register_exception_translator(raise_in_python);
    module.def("format_bytes", [](std::uint64_t bytes) { return format_bytes(bytes); });
    module.def("format_count", [](std::uint64_t count, const std::string& noun) { return format_count(count, noun); });
    nb::class_<Call>(module, "Call")
        .def(nb::init<std::function<void(const std::string&)>>())
        .def("stop", &Call::stop, WithoutGil())
        .def("restart", &Call::restart)
        .def("progress", &Call::progress);
    nb::class_<Answer>(module, "Answer")
        .def_ro("ok", &Answer::ok)
        .def_ro("applied", &Answer::applied)
        .def_ro("summary", &Answer::summary)
        .def_ro("has_work", &Answer::has_work)
        .def(
            "json",
            [](const Answer& answer, bool with_keywords) {
                return format_json(answer.json(with_keywords ? keywords() : lake::command_spelling()));
            },
            WithoutGil());
}

}  // namespace dredge::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
    // A stream that another library still holds at exit is no leak.
    nanobind::set_leak_warnings(false);
    module.attr("version") = std::string(dredge::library_version);
    dredge::python::bind_calls(module);
    dredge::python::bind_connections(module);
    dredge::python::bind_rows(module);
    dredge::python::bind_tables(module);
    dredge::python::bind_lakes(module);
}
