"""Writes a release's api.cpp and api/: assertions of what its public headers add to the previous release's.

Start it with ./dev pin. A function is pinned by calls, with and without its defaulted arguments, so that it may gain
more. A template is called on a user's minimal models where its parameters have one, and otherwise pinned by name.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from clang.cindex import AccessSpecifier, AvailabilityKind, CursorKind, Index, PrintingPolicy, TranslationUnit

CLIENTS = ["S3", "AZURE", "GCS", "REST", "SQLITE", "POSTGRES", "AWS", "HIVE"]
MODELS = {
    "Catalog": "OwnCatalog",
    "Clock": "OwnClock",
    "FileSystem": "OwnFs",
    "JobType": "OwnJob",
    "KeyValueStore": "OwnKv",
    "MetadataPointer": "OwnPointer",
    "ReadableFileSystem": "OwnReadableFs",
    "Transaction": "OwnTransaction",
    "WallClock": "OwnClock",
    "WorkCalendar": "OwnCalendar",
}
RECORDS = (CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL)
FUNCTIONS = (CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.FUNCTION_TEMPLATE)
TEMPLATE_PARAMETERS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)
UNNAMEABLE = re.compile(r"\bdetail::|\bauto\b|\(lambda|\(unnamed|type-parameter|typename |\.\.\.")


def public_headers(include):
    return sorted(str(path.relative_to(include)) for path in include.rglob("*.hpp") if "detail" not in path.parts)


def parse(include):
    text = "".join(f"#include <{header}>\n" for header in public_headers(include))
    resources = subprocess.check_output([os.environ["DREDGE_CLANG"], "-print-resource-dir"], text=True).strip()
    flags = ["-std=c++20", f"-I{include}", f"-resource-dir={resources}", *os.environ["DREDGE_CLANG_FLAGS"].split()]
    flags += ["-DDREDGE_SEPARATE_COMPILATION", "-DCPPHTTPLIB_OPENSSL_SUPPORT", *(f"-DDREDGE_WITH_{c}" for c in CLIENTS)]
    unit = Index.create().parse("all.cpp", flags, [("all.cpp", text)], TranslationUnit.PARSE_NONE)
    errors = [str(each) for each in unit.diagnostics if each.severity >= each.Error]
    assert not errors, errors
    return unit.cursor


def children(cursor, *kinds):
    return [child for child in cursor.get_children() if child.kind in kinds]


def name_of(cursor):
    """Whole, but for "dredge" and the inline namespaces."""
    parent = cursor.semantic_parent
    if parent.spelling == "dredge":
        return cursor.spelling
    above = name_of(parent)
    is_inline = re.search(r"(^|::)(with_\w+|literals)$", above)
    return (
        f"{above[: is_inline.start()]}::{cursor.spelling}".removeprefix("::")
        if is_inline
        else f"{above}::{cursor.spelling}"
    )


def type_name(cursor, its_type):
    return its_type.get_fully_qualified_name(PrintingPolicy.create(cursor)).replace("dredge::", "")


def models_for(template):
    """The model for each type parameter, or None if one has no model."""
    models = {}
    for parameter in children(template, *TEMPLATE_PARAMETERS):
        words = [token.spelling for token in parameter.get_tokens()]
        model = next((MODELS[word] for word in words[:-1] if word in MODELS), None)
        if model is None or "=" in words:
            return None
        models[parameter.spelling] = model
    return models


def has_default(parameter):
    return "=" in [token.spelling for token in parameter.get_tokens()]


def call_pins(function, owner):
    """Nothing if it cannot be called from here."""
    models = models_for(function)
    parameters = children(function, CursorKind.PARM_DECL)
    types = [type_name(function, each) for each in (function.result_type, *(each.type for each in parameters))]
    if models is None or any(UNNAMEABLE.search(each) for each in types) or function.spelling.startswith("operator"):
        return []
    if not all(any(re.search(rf"\b{name}\b", each) for each in types[1:]) for name in models):
        return []
    result, *types = (re.sub(r"\w+", lambda word: models.get(word[0], word[0]), each) for each in types)

    if owner and function.spelling == owner.rpartition("::")[2]:
        callee, result = owner, owner
    elif owner:
        qualifiers = function.type.spelling.rpartition(")")[2]
        receiver = f"const {owner}&" if "const" in qualifiers else owner if "&&" in qualifiers else f"{owner}&"
        callee = f"an<{receiver}>().{function.spelling}"
    else:
        callee = f"dredge::{name_of(function)}"
    counts = sorted({len(parameters), sum(not has_default(each) for each in parameters)})
    calls = (f"{callee}({', '.join(f'an<{each}>()' for each in types[:count])})" for count in counts)
    return [f"PIN_CALL(({call}), {result});" for call in calls]


def enum_pins(enum):
    name = name_of(enum)
    values = children(enum, CursorKind.ENUM_CONSTANT_DECL)
    return [f"PIN_ENUMERATOR({name}::{value.spelling}, {value.enum_value});" for value in values]


def is_public(member):
    return member.access_specifier == AccessSpecifier.PUBLIC and member.availability == AvailabilityKind.AVAILABLE


def field_pins(record, name):
    fields, bases = children(record, CursorKind.FIELD_DECL), children(record, CursorKind.CXX_BASE_SPECIFIER)
    has_constructor = any(each.spelling == record.spelling for each in children(record, *FUNCTIONS))
    types = {field.spelling: type_name(field, field.type) for field in fields if is_public(field)}
    types = {field: f"decltype({name}::{field})" if UNNAMEABLE.search(each) else each for field, each in types.items()}
    if (
        not types
        or has_constructor
        or len(types) < len(fields)
        or len(bases) > 1
        or any("&" in t[-1] for t in types.values())
    ):
        return [f"PIN_CALL((an<{name}&>().{field}), {each.removesuffix('&')}&);" for field, each in types.items()]
    listed = ", ".join(f"FIELD({field}, {each})" for field, each in types.items())
    if bases:
        return [f"PIN_DERIVED_FIELDS({name}, {type_name(record, bases[0].type)}, {listed});"]
    return [f"PIN_FIELDS({name}, {listed});"]


def record_pins(record):
    name = name_of(record)
    yield f"PIN_TYPE({name});"
    yield from field_pins(record, name)
    for member in filter(is_public, record.get_children()):
        if member.kind in FUNCTIONS and not (member.kind == CursorKind.CONSTRUCTOR and record.is_abstract_record()):
            yield from call_pins(member, name)
        elif member.kind == CursorKind.VAR_DECL:
            yield f"PIN_TYPE(decltype({name}::{member.spelling}));"
        elif member.kind == CursorKind.TYPE_ALIAS_DECL:
            yield f"PIN_TYPE({name}::{member.spelling});"
        elif member.kind == CursorKind.ENUM_DECL:
            yield from enum_pins(member)
        elif member.kind in RECORDS and member.is_definition() and not member.is_anonymous():
            yield from record_pins(member) if not member.spelling.startswith("hana_") else []


def declaration_pins(cursor):
    if cursor.kind in RECORDS:
        is_specialisation = cursor.get_num_template_arguments() > 0
        return record_pins(cursor) if cursor.is_definition() and not is_specialisation else []
    if cursor.kind == CursorKind.ENUM_DECL:
        return enum_pins(cursor)
    if cursor.kind == CursorKind.VAR_DECL:
        return [f"PIN_TYPE(decltype(dredge::{name_of(cursor)}));"]
    calls = call_pins(cursor, None) if cursor.kind in FUNCTIONS else []
    return calls or [f"PIN_NAME({name_of(cursor)});"]


def public_declarations(namespace):
    for cursor in namespace.get_children():
        if cursor.kind == CursorKind.NAMESPACE:
            yield from public_declarations(cursor) if cursor.spelling != "detail" else []
        elif re.fullmatch(r"(?!operator)\w+", cursor.spelling) and cursor.kind != CursorKind.USING_DIRECTIVE:
            is_member = cursor.semantic_parent.kind != CursorKind.NAMESPACE
            if not is_member and "/detail/" not in str(cursor.location.file) and "detail::" not in name_of(cursor):
                yield cursor


def pins_of(include):
    """The component and the namespace of each line."""
    found = {}
    for namespace in children(parse(include), CursorKind.NAMESPACE):
        for cursor in public_declarations(namespace) if namespace.spelling == "dredge" else []:
            component = Path(str(cursor.location.file)).relative_to(include / "dredge").parts[0].removesuffix(".hpp")
            for line in declaration_pins(cursor):
                found.setdefault(line, (component, name_of(cursor).rpartition("::")[0]))
    return found


def scope_text(namespace, lines):
    """Clang does not qualify the parameters of a function type, so their namespace must be in sight."""
    if not namespace:
        return "\n".join(["namespace pin {", *lines, "}\n"])
    opening = f"namespace pin::in_{namespace.replace('::', '_')} {{\nusing namespace dredge::{namespace};"
    return "\n".join([opening, *lines, "}\n"])


def main(release, previous_commit):
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", previous_commit, "include"])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        earlier = pins_of(Path(folder, "include"))
    include = Path("include").resolve()
    by_component = {}
    for line, (component, namespace) in pins_of(include).items():
        if line not in earlier:
            by_component.setdefault(component, {}).setdefault(namespace, []).append(line)

    (release / "api").mkdir(parents=True, exist_ok=True)
    headers = "".join(f"#include <{header}>\n" for header in public_headers(include))
    (release / "api/headers.hpp").write_text(f"#pragma once\n\n// Every public header keeps its path.\n{headers}")
    preface = '#pragma once\n\n// Written by record_api.py.\n#include "models.hpp"\n\n// clang-format off'
    for component, namespaces in by_component.items():
        scopes = [scope_text(namespace, lines) for namespace, lines in namespaces.items()]
        (release / f"api/{component}.hpp").write_text("\n".join([preface, *scopes]))
    parts = "".join(f'#include "api/{component}.hpp"\n' for component in sorted(by_component))
    title = f"// What release {release.name} added to the library's interface. This must go on compiling."
    (release / "api.cpp").write_text(f"{title}\n\n{parts}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
