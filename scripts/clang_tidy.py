"""Runs clang-tidy on each file that has not yet passed with these headers, flags and checks."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GCC_ONLY = re.compile(r" (-fno-(ipa|split|schedule)-|-fvect-|--param=)[\w=-]+")


def output_of(command: list[str], folder: str = ".") -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def fingerprint(entry: dict[str, str], checks: str) -> str:
    """Covers all that the verdict depends on, but not where the tree lies."""
    command = shlex.split(entry["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    rule = output_of([*command, "-M"], entry["directory"])
    digest = hashlib.sha256((checks + shlex.join(command).replace(str(Path.cwd()), "")).encode())
    for name in shlex.split(rule.replace("\\\n", ""))[1:]:
        digest.update(hashlib.sha256(Path(entry["directory"], name).read_bytes()).digest())
    return digest.hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("passed", type=Path, help="a folder that remembers what has passed")
    parser.add_argument("files", type=Path, nargs="*")
    given = parser.parse_args()
    given.passed.mkdir(parents=True, exist_ok=True)
    commands = GCC_ONLY.sub("", (given.build / "compile_commands.json").read_text())
    folder = given.build / "clang-tidy"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(commands)
    database = json.loads(commands)
    entries = {Path(entry["file"]): entry for entry in database}
    tidy = ["clang-tidy", "--quiet", "-p", str(folder), "--extra-arg=-fno-caret-diagnostics"]
    checks = output_of([*tidy, "--version"]) + output_of([*tidy, "--dump-config"])

    def passes(file: Path) -> bool:
        entry = entries.get(file.resolve())
        mark = given.passed / fingerprint(entry, checks) if entry else None
        if mark and mark.exists():
            return True
        if subprocess.run([*tidy, file]).returncode != 0:
            return False
        if mark:
            mark.touch()
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 1 if False in list(pool.map(passes, given.files)) else 0


if __name__ == "__main__":
    sys.exit(main())
