"""The module still has every name and parameter of each release."""

import pytest

from golden import HERE, read_sections
from python_names import broken_names, read_python_names


def test_names():
    current, lists = read_python_names(), sorted(HERE.glob("*/python.txt"))
    assert lists
    for path in lists:
        released = read_sections(path)
        assert released.keys() - current.keys() == set()
        problems = {name: broken_names(lines, current[name]) for name, lines in released.items()}
        assert {name: found for name, found in problems.items() if found} == {}


@pytest.mark.parametrize(
    ("current", "is_broken"),
    [
        (["table=", "where", "more=", "*apply=", "*new="], False),
        (["where", "table", "*apply="], True),
        (["table", "where"], True),
        (["table", "where", "*apply"], True),
        (["table", "where", "*apply=", "*new"], True),
    ],
)
def test_parameters_may_only_grow(current, is_broken):
    assert bool(broken_names(["table", "where", "*apply="], current)) == is_broken
