"""Runs the commands of a check, which say nothing unless they fail."""

import subprocess
from pathlib import Path


def passes(*command: str | Path, what: str = "") -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(f"{what} failed:\n{result.stdout}" if what else result.stdout, flush=True)
    return result.returncode == 0
