"""Hatchling's build hook. It has ./dev fetch the toolchain, compile and gather, and puts the result in the wheel."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StagingHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # pip's isolated environment is not for the toolchain's Python.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([root / "dev", "stage-wheel"], env=environment | {"DREDGE_PYTHON": sys.executable}, check=True)

        staged = root / "build" / "wheel"
        build_data["pure_python"] = False
        build_data["tag"] = (staged / "tag").read_text()
        build_data["force_include"] = {str(path): path.name for path in (staged / "files").iterdir()}
        build_data["force_include"][str(staged / "licenses")] = (
            f"dredge_lake-{self.metadata.version}.dist-info/licenses"
        )
