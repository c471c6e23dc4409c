"""The rules of the project's layout. Each function yields one line for each breach."""

import graphlib
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# What each folder of include/dredge may include besides itself and core.
SHARED = {"fs", "codec", "merge", "table", "rewrite", "trace"}
SYSTEMS = {"delta", "iceberg", "hudi", "tier", "properties"}
MAY_INCLUDE = {
    "core": set(),
    "fs": set(),
    "codec": {"fs"},
    "table": {"fs"},
    "merge": {"fs", "codec"},
    "rewrite": {"fs", "codec", "table"},
    "trace": {"fs", "codec", "table", "rewrite"},
    **dict.fromkeys(SYSTEMS, SHARED),
    "lake": SHARED | SYSTEMS,
    "testing": SHARED | SYSTEMS,
}
MOST_HEADERS_IN_A_FOLDER = 24
# RestCatalog::s3_options was released, and S3 Tables is a catalog.
MAY_NAME_S3 = (
    "include/dredge/fs",
    "include/dredge/iceberg/rest_catalog.hpp",
    "include/dredge/iceberg/catalogs/aws_rest.hpp",
    "include/dredge/iceberg/detail/impl/aws_rest.hpp",
)
# The stores and catalogs whose components define DREDGE_WITH_<name>.
CLIENTS = ["S3", "AZURE", "GCS", "REST", "SQLITE", "POSTGRES", "AWS", "HIVE"]


def sources(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *patterns]
    return [name for name in subprocess.check_output(command, text=True).splitlines() if Path(name).exists()]


def texts(*patterns: str) -> dict[str, str]:
    return {name: Path(name).read_text() for name in sources(*patterns)}


def includes_in(text: str) -> list[str]:
    return [f"include/{path}" for path in re.findall(r"^#include <(dredge/.*)>", text, re.MULTILINE)]


def layer_of(header: str) -> str:
    return header.split("dredge/", 1)[1].split("/")[0].split(".")[0]


def includes_point_one_way() -> Iterator[str]:
    for header, text in texts("include/*.hpp").items():
        layer = layer_of(header)
        for included in includes_in(text):
            if layer_of(included) not in MAY_INCLUDE[layer] | {layer, "core"}:
                yield f"{header}: {layer} may not include {included}"


def includes_have_no_cycle() -> Iterator[str]:
    """But for a public header and its definitions. With any other, the order of a user's includes would matter."""
    graph = {header: includes_in(text) for header, text in texts("include/*.hpp").items()}
    for header, included in graph.items():
        if "/detail/impl/" in header:
            graph[header] = [other for other in included if header not in graph[other]]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"these include each other: {', '.join(error.args[1])}"


def internals_stay_inside() -> Iterator[str]:
    for name, text in texts("tools/dredge/*pp", "tools/python/*pp").items():
        if re.search(r"(?<!nanobind::)\bdetail(::|/)", text):
            yield f"{name}: the command and the module may use no detail"
    for header, text in texts("include/dredge/lake*.hpp").items():
        for system in sorted(SYSTEMS):
            if re.search(rf"\b{system}(::|/)detail|\.memo\(\)|as_delta\(\)\.state\(\)", text):
                yield f"{header}: lake may use no detail of {system}"


def only_fs_names_s3() -> Iterator[str]:
    for header, text in texts("include/*.hpp").items():
        if not header.startswith(MAY_NAME_S3) and re.search(r"\b[sS]3[an]?\b|S3[A-Z]|_s3\b|\bs3_", text):
            yield f"{header}: only fs may name S3"


def folders_are_small() -> Iterator[str]:
    for folder, count in Counter(Path(header).parent for header in sources("include/*.hpp")).items():
        if count > MOST_HEADERS_IN_A_FOLDER:
            yield f"{folder}: it has {count} headers; give some a room of their own"


def headers_open_with_their_api() -> Iterator[str]:
    """Internals may come first only as forward declarations."""
    internals = re.compile(
        r"^namespace [\w:]*detail[\w:]* \{\n(.*?)^\}(?:  // namespace.*?)?$", re.MULTILINE | re.DOTALL
    )
    declaration = re.compile(r"^(?:template|class|struct|enum|\[\[|inline|constexpr|using|void)", re.MULTILINE)
    for header, text in texts("include/*.hpp").items():
        block = next((match for match in internals.finditer(text) if "{" in match[1]), None)
        if block and "/detail/" not in header and not declaration.search(internals.sub("", text[: block.start()])):
            yield f"{header}: its internals come before its API"


def definitions_are_compiled_once() -> Iterator[str]:
    compiled = Counter(header for text in texts("tools/runtime/*.cpp").values() for header in includes_in(text))
    for header in sources("include/*/detail/impl/*.hpp"):
        if compiled[header] != 1:
            yield f"{header}: one unit of tools/runtime must include it"


def reason_codes_are_listed() -> Iterator[str]:
    used = {code for text in texts("include/*.hpp").values() for code in re.findall(r'"(\w+)"_code', text)}
    listed = set(re.findall(r"`(\w+)`", Path("docs/reasons.md").read_text()))
    for code in sorted(used - listed):
        yield f"docs/reasons.md: it lacks the code {code}"


def stripped_lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()}


def shown_code_is_compiled() -> Iterator[str]:
    """Every line of a C++ block in the manual must stand in one example."""
    examples = [stripped_lines(text) for text in texts("examples/*.cpp").values()]
    for page, text in texts("*.md").items():
        for block in re.findall(r"```cpp\n(.*?)```", text, re.DOTALL):
            if not any(stripped_lines(block) <= example for example in examples):
                yield f"{page}: no example holds this code:\n{block}"


RULES = [
    includes_point_one_way,
    includes_have_no_cycle,
    internals_stay_inside,
    only_fs_names_s3,
    folders_are_small,
    headers_open_with_their_api,
    definitions_are_compiled_once,
    reason_codes_are_listed,
    shown_code_is_compiled,
]
