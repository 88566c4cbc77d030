"""Adds to a wheel the licence texts of the libraries that auditwheel has bundled in it.

The texts are the copyright files of the Debian packages that the libraries came from, and the
common licences to which those refer. A library without a text is an error, and changes nothing.
"""

import argparse
import base64
import hashlib
import re
import subprocess
import sys
import zipfile
from pathlib import Path, PurePosixPath

PACKAGE_DOCS, COMMON_LICENSES = Path("/usr/share/doc"), Path("/usr/share/common-licenses")


def dpkg_query(*arguments: str) -> str:
    try:
        return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout
    except FileNotFoundError:
        sys.exit("the licence texts come from Debian's packages, and this system has no dpkg-query")


def package_of(library: str) -> str:
    """auditwheel bundles libx.so.1 as libx-HASH.so.1, with the start of the original's SHA-256."""
    if match := re.fullmatch(r"(.+)-([0-9a-f]{8})(\..+)", library):
        stem, digest, suffix = match.groups()
        for line in dpkg_query("--search", f"*/{stem}{suffix}").splitlines():
            package, _, name = line.partition(": ")
            path = Path(name)
            if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest().startswith(digest):
                return package
    sys.exit(f"{library} has no licence text: it comes from no installed Debian package")


def read_text(path: Path, library: str) -> bytes:
    if not path.is_file():
        sys.exit(f"{library} has no licence text: {path} is missing")
    return path.read_bytes()


def gather(libraries: list[str]) -> dict[str, bytes]:
    """Each file to add, by its name."""
    files, index = {}, []
    for library in libraries:
        package = package_of(library)
        name = package.partition(":")[0]  # without the architecture
        text = files[f"{name}.txt"] = read_text(PACKAGE_DOCS / name / "copyright", library)
        for common in re.findall(r"common-licenses/([\w.+-]*\w)", text.decode(errors="replace")):
            files[f"common-licenses/{common}"] = read_text(COMMON_LICENSES / common, library)
        source = dpkg_query("--show", "--showformat=${source:Package} ${source:Version}", package)
        index.append(f"{library}: {name}.txt, built from the source package {source}\n")
    heading = (
        "This wheel bundles these libraries. Their source is at https://sources.debian.org.\n\n"
    )
    return files | {"README.txt": "".join([heading, *index]).encode()}


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def add_licenses(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        members = [(info, archive.read(info)) for info in archive.infolist()]
    paths = [PurePosixPath(info.filename) for info, _ in members]
    libraries = sorted(path.name for path in paths if path.parent.suffix == ".libs")
    (record,) = (path for path in paths if path.match("*.dist-info/RECORD"))
    folder = record.parent / "licenses" / "bundled"
    added = {str(folder / name): text for name, text in gather(libraries).items()}

    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for info, contents in members:
            if info.filename == str(record):
                for name, text in added.items():
                    entry = zipfile.ZipInfo(name, info.date_time)
                    entry.external_attr = info.external_attr
                    archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
                    contents += record_line(name, text).encode()
            archive.writestr(info, contents)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="as `auditwheel repair` wrote it")
    add_licenses(parser.parse_args().wheel)
