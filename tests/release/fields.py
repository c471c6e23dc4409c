"""Collects the fields of JSON documents, as lines such as `.files[].bytes integer`."""

from collections import defaultdict

from engines import dredge

TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}

# The names inside these objects are the user's data.
MAPS = {"properties", "summary", "partition", "key", "tags"}


def walk(value, path=""):
    yield path or ".", TYPES.get(type(value), "null")
    if isinstance(value, list):
        for item in value:
            yield from walk(item, f"{path}[]")
    elif isinstance(value, dict):
        is_map = path.rpartition(".")[2] in MAPS
        for name, item in value.items():
            yield from walk(item, f"{path}.{'*' if is_map else name}")


class Fields:
    """The types seen at each path, for each kind of document."""

    def __init__(self):
        self.seen = defaultdict(lambda: defaultdict(set))

    def add(self, heading, document):
        for path, kind in walk(document):
            self.seen[heading][path].add(kind)

    def add_metrics(self, heading, text):
        """Prometheus text, as the names of its samples and their labels."""
        for line in text.splitlines():
            if not line.startswith("#"):
                name, _, labels = line.rpartition(" ")[0].partition("{")
                self.seen[heading][name].add("sample")
                for label in filter(None, labels.split(",")):
                    self.seen[heading][f"{name}.{label.partition('=')[0]}"].add("label")

    def run(self, command, *arguments, status=0):
        """Runs `command`, whose own flags choose the kind of document, and returns that."""
        document = dredge(*command.split(), *arguments, status=status)
        self.add(f"dredge {command}" + (f", status {status}" if status else ""), document)
        return document

    def sections(self):
        return {
            heading: [f"{path} {'|'.join(sorted(kinds))}" for path, kinds in sorted(paths.items())]
            for heading, paths in sorted(self.seen.items())
        }


def broken_fields(released_lines, current_lines):
    """The fields that are gone or have another type. What was null may have become known."""
    current = dict(line.split() for line in current_lines)
    problems = []
    for path, kinds in (line.split() for line in released_lines):
        when_known = kinds.replace("null|", "").replace("|null", "")
        if path not in current:
            problems.append(f"{path} is gone")
        elif kinds != "null" and current[path] not in (kinds, when_known):
            problems.append(f"{path} was {kinds}, and is now {current[path]}")
    return problems
