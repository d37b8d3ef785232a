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
CLANG = "clang-22"
CLANG_TIDY = "clang-tidy-22"
TENSOR_HEADERS = ["ATen/TensorOperators.h", "ATen/core/Generator.h", "ATen/core/Tensor.h"]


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


def precompile(build: Path, name: str, headers: list[str], flags: list[str]) -> list[str]:
    """Parsing the libraries' headers would take most of the time, so that is done once. Returns the flags to use it."""
    header = build / f"lint-{name}.h"
    header.write_text("".join(f"#include <{each}>\n" for each in headers))
    options = [flag for flag in flags if not flag.startswith("-D")]
    command = [CLANG, "-xc++-header", "-fpch-instantiate-templates", *options, str(header), "-o", f"{header}.pch"]
    subprocess.run(command, cwd=build, check=True)
    return ["-include-pch", f"{header}.pch"]


def tidy(build: Path, only: set[Path]) -> bool:
    units, with_tensors = {}, set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = (build / entry["file"]).resolve()
        if file.suffix != ".h":
            units[file] = clang_flags(entry["command"])
            if "tensor_pch.h" in entry["command"]:
                with_tensors.add(file)
    flags = units[ROOT / "lib/nets/network.cpp"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plain = pool.submit(precompile, build, "plain", ["bits/stdc++.h"], flags)
        tensors = pool.submit(precompile, build, "tensors", ["bits/stdc++.h", *TENSOR_HEADERS], flags)

        def check(file: Path) -> bool:
            shared = [] if file.suffix == ".c" else (tensors if file in with_tensors else plain).result()
            return passes(CLANG_TIDY, "--quiet", str(file), "--", *units[file], *shared, folder=build)

        return all(list(pool.map(check, [file for file in units if not only or file in only])))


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
