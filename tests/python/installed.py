"""A wheel in an empty environment, run where neither the toolchain nor the checkout can be seen."""

import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from engines import BUILD, ROOT

TOOLCHAIN = Path(os.environ["CMAKE_PREFIX_PATH"])
SYSTEM_CERTIFICATES = Path("/etc/ssl/certs")


def built_wheel() -> Path:
    (wheel,) = (BUILD / "dist").glob("*.whl")
    return wheel


@dataclass
class Installed:
    folder: Path

    @staticmethod
    def of(requirement: object, folder: Path, python: object = sys.executable) -> "Installed":
        subprocess.run([str(python), "-m", "venv", "--without-pip", folder], check=True)
        pip = [str(python), "-m", "pip", "--python", folder / "bin/python", "--disable-pip-version-check"]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([*pip, "install", "--quiet", str(requirement)], env=environment, check=True)
        return Installed(folder)

    @property
    def package(self) -> Path:
        (package,) = self.folder.glob("lib/*/site-packages/dredge")
        return package

    def run(
        self, *words: object, settings: Mapping[str, str] | None = None, certificates: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        """It has no variable but `settings`. The folder `certificates` takes the place of the system's."""
        python = (self.folder / "bin/python").resolve()
        toolchains = [TOOLCHAIN, *TOOLCHAIN.parent.glob("wheel-3.[0-9][0-9]")]
        hidden = [folder for folder in [*toolchains, ROOT] if not python.is_relative_to(folder)]
        mounts = [f"mount -t tmpfs none '{folder}'" for folder in hidden]
        mounts += [f"mount --bind '{certificates}' {SYSTEM_CERTIFICATES}"] if certificates else []
        script = " && ".join([*mounts, 'exec "$@"'])
        environment = {"PATH": f"{self.folder}/bin:/usr/bin:/bin", "AWS_EC2_METADATA_DISABLED": "true"}
        return subprocess.run(
            ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh", *map(str, words)],
            env=environment | dict(settings or {}),
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    def output(self, *words: object, settings: Mapping[str, str] | None = None) -> str:
        result = self.run(*words, settings=settings)
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout
