"""Runs the linters on all code. usage: lint.py BUILD [FILE...]; with files, clang-tidy checks only those."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ["examples", "gst", "lib", "scripts", "tests", "tools"]
CLANG_TIDY = "clang-tidy-22"


def sources(*suffixes: str) -> list[str]:
    return sorted(str(p) for folder in FOLDERS for p in (ROOT / folder).rglob("*") if p.suffix in suffixes)


def passes(*command: str, folder: Path = ROOT) -> bool:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def clang_flags(command: str) -> list[str]:
    """GCC's flags, without its precompiled header, which clang cannot read."""
    return [word for word in shlex.split(command) if word.startswith(("-I", "-D", "-std", "-isystem", "-idirafter"))]


def tidy(build: Path, only: set[Path]) -> bool:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = (build / entry["file"]).resolve()
        if file.suffix != ".h" and (not only or file in only):
            units[str(file)] = clang_flags(entry["command"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda file: passes(CLANG_TIDY, "--quiet", file, "--", *units[file], folder=build), units)
        return all(list(results))


def main() -> int:
    build, *files = sys.argv[1:]
    results = {
        "clang-format": passes("clang-format-22", "--dry-run", "--Werror", *sources(".c", ".cpp", ".h")),
        "ruff": passes("ruff", "check", *FOLDERS) & passes("ruff", "format", "--diff", *FOLDERS),
        "mypy": passes("mypy", "examples", "scripts"),
        "clang-tidy": tidy(Path(build), {Path(file).resolve() for file in files}),
    }
    for name, passed in results.items():
        print(f"{name}: {'clean' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
