#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <string>

/// As nanobind's own, but a name that is not UTF-8 goes both ways, as it does in `os`.
template <>
struct nanobind::detail::type_caster<std::string> {
    NB_TYPE_CASTER(std::string, const_name("str"))

    bool from_python(handle text, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        const auto encoded = steal<bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
        if (!encoded.is_valid()) {
            PyErr_Clear();
            return false;
        }
        value.assign(encoded.c_str(), encoded.size());
        return true;
    }

    static handle from_cpp(const std::string& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
        return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
    }
};

namespace dredge::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_calls(nb::module_& module);
void bind_connections(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_lakes(nb::module_& module);

}  // namespace dredge::python
