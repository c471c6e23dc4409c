"""Builds the manual as a site in build/site/. Start it with ./dev docs. A broken link fails it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from reference import PAGES

HERE = Path(__file__).parent
SOURCE, SITE = Path("build/site-source"), Path("build/site")


def home_page() -> str:
    """The README, whose tables of pages give the site's menu."""
    readme = Path("README.md").read_text()
    menus = []
    for caption, table in re.findall(r"^### (.*)\n\n((?:\|.*\n)+)", readme, re.MULTILINE):
        pages = [f"{title} <{page}>" for title, page in re.findall(r"^\| \[(.*?)\]\((.*?)\.md\)", table, re.MULTILINE)]
        pages += [f"reference/{Path(name).stem}" for name in PAGES] if caption == "Reference" else []
        menus.append("\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```"]))
    return "\n\n".join([readme, *menus])


def gather() -> None:
    shutil.copytree("docs", SOURCE / "docs")
    for linked in ("benchmarks", "examples", "include", "tests"):
        (SOURCE / linked).symlink_to(Path(linked).resolve())
    shutil.copy(HERE / "conf.py", SOURCE)
    shutil.copytree(HERE / "static", SOURCE / "static")
    (SOURCE / "index.md").write_text(home_page())
    (SOURCE / "reference").mkdir()
    for name, page in PAGES.items():
        (SOURCE / "reference" / name).write_text(page())
    subprocess.run(["doxygen", HERE / "doxygen.conf"], check=True)


if __name__ == "__main__":
    for folder in (SOURCE, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    gather()
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--doctree-dir", f"{SOURCE}/trees"]
    subprocess.run([*sphinx, SOURCE, SITE], check=True)
    print(f"The manual is at {(SITE / 'index.html').resolve().as_uri()}")
