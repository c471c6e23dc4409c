"""Gathers the licences of what the wheel redistributes, from the packages that it came in."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

# Their code is in headers, and so inside Dredge's own programs.
COMPILED_IN = {
    "cli11",
    "cpp-httplib",
    "fmt",
    "indicators",
    "libboost-headers",
    "nlohmann_json",
    "simdjson",
    "tomlplusplus",
}
# SQLite's name for having none.
PUBLIC_DOMAIN = "blessing"

PREFACE = """\
This wheel holds the libraries below, from conda-forge's packages of these names and versions. Each folder here has the
licence of one. A shared library lies in dredge_lake.libs, where it may be replaced. It differs from its package only in
its name, its symbols' binding and its paths. Its source is named in the recipe of that package.
"""


def packages_in(prefix: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted((prefix / "conda-meta").glob("*.json"))]


def copy_licence(package: dict[str, Any], toolchain: Path, folder: Path) -> None:
    """Most packages leave it in conda's cache. The compiler's install it."""
    cached = Path(package["extracted_package_dir"]) / "info" / "licenses"
    if cached.is_dir():
        shutil.copytree(cached, folder)
    for name in package["files"]:
        if name.startswith("share/licenses/"):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(toolchain / name, folder)
    if not folder.exists() and package["license"] != PUBLIC_DOMAIN:
        raise SystemExit(f"{cached} is gone; remove {toolchain.parent}, so that its packages are fetched again")


def copy_licences(libraries: list[Path], toolchain: Path, folder: Path) -> None:
    wanted = {str(library.relative_to(toolchain.resolve())) for library in libraries}
    installed = packages_in(toolchain)
    packages = [each for each in installed if wanted.intersection(each["files"]) or each["name"] in COMPILED_IN]
    packages += [each for each in packages_in(Path(sys.prefix)) if each["name"] == "nanobind"]
    lines = [PREFACE]
    for package in packages:
        copy_licence(package, toolchain, folder / package["name"])
        lines.append(f"{package['name']} {package['version']} ({package['build']}): {package['license']}")
    (folder / "README.txt").write_text("\n".join(lines) + "\n")
