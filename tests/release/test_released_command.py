"""The command still has every flag, JSON field and route of each release."""

import pytest

from conftest import skip_without
from engines import CORPUS
from fields import Fields, broken_fields
from flags import broken_flags, read_flags
from golden import RELEASES, read_sections
from tours import NEED_CORPUS, TOURS

TOUR_NAMES = sorted({path.stem for release in RELEASES for path in (release / "fields").iterdir()})


def problems_with(lists, current, find_broken):
    assert lists
    problems = []
    for path in lists:
        for heading, lines in read_sections(path).items():
            broken = find_broken(lines, current[heading]) if heading in current else ["it is gone"]
            problems += [f"{heading}: {problem}" for problem in broken]
    return problems


def test_flags():
    lists = [release / "flags.txt" for release in RELEASES]
    assert problems_with(lists, read_flags(), broken_flags) == []


@pytest.mark.parametrize("name", TOUR_NAMES)
def test_json_fields(name, tmp_path):
    tour = {tour.__name__: tour for tour in TOURS}[name]
    if tour in NEED_CORPUS and not CORPUS.is_dir():
        skip_without(CORPUS)
    fields = Fields()
    tour(fields, tmp_path)
    lists = [path for release in RELEASES for path in release.glob(f"fields/{name}.txt")]
    assert problems_with(lists, fields.sections(), broken_fields) == []


@pytest.mark.parametrize(
    ("current", "is_broken"),
    [
        (["FOLDER", "MORE ...", "--at TEXT", "--force", "--new N"], False),
        (["TABLE REQUIRED", "--at N"], True),
        (["TABLE REQUIRED", "--at", "--force"], True),
        (["TABLE REQUIRED", "--at N", "--force TEXT"], True),
        (["TABLE REQUIRED", "--at N REQUIRED", "--force"], True),
        (["TABLE REQUIRED", "MORE REQUIRED", "--at N", "--force"], True),
    ],
)
def test_flags_may_only_grow(current, is_broken):
    assert bool(broken_flags(["TABLE REQUIRED", "--at N", "--force"], current)) == is_broken


@pytest.mark.parametrize(
    ("current", "is_broken"),
    [
        ([".id string", ".run string", ".new array"], False),
        ([".id null|string"], True),
        ([".id integer|null", ".run null"], True),
        ([".id null", ".run null"], True),
    ],
)
def test_fields_may_only_grow(current, is_broken):
    assert bool(broken_fields([".id null|string", ".run null"], current)) == is_broken
