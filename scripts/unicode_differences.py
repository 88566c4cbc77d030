"""Writes src/llm/tokenizer/unicode_differences.h, by asking the tokenizers package about each code.

The package's parts follow Unicode 8, 9 and 16, and utf8proc and PCRE2 follow 14 or later. Python
3.11 has the oldest of those versions and the regex package the newest.
"""

import functools
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import regex  # type: ignore[import-untyped]
from tokenizers import Regex, normalizers, pre_tokenizers

HEADER = Path(__file__).parents[1] / "src/llm/tokenizer/unicode_differences.h"
CODES = [*range(0x80, 0xD800), *range(0xF900, 0x34000), *range(0xE0000, 0xE1000)]
TEXT = "".join(map(chr, CODES))
Range = tuple[int, int, str]


@functools.cache
def known(name: str) -> set[str]:
    """The characters that have a property in the oldest or the newest version."""
    oldest = {c for c in TEXT if unicodedata.category(c).startswith(name)}
    return oldest | set(regex.findall(rf"\p{{{name}}}", TEXT))


def ranges(wanted: dict[str, str], differs: Callable[[str], bool]) -> Iterator[Range]:
    """Neighbours join across whatever has the same category anyway."""
    held: Range | None = None
    for c in TEXT:
        category = wanted.get(c, "CN")
        if held and held[2] != category:
            yield held
            held = None
        if differs(c):
            held = (held[0] if held else ord(c), ord(c), category)
    if held:
        yield held


def dropped(normalizer: normalizers.Normalizer) -> set[str]:
    return {c for c in TEXT if not normalizer.normalize_str(c)}


def for_bert() -> Iterator[Range]:
    cut, nfd = pre_tokenizers.Punctuation("removed"), normalizers.NFD()
    marks = dropped(normalizers.BertNormalizer(False, False, True, False))
    marks -= {c for c in marks if nfd.normalize_str(c) != c} - known("Mn")
    formats = dropped(normalizers.BertNormalizer(True, False, False, False))
    formats -= known("Cc") | {"\ufffd"}
    classes = {"Po": {c for c in TEXT if not cut.pre_tokenize_str(c)}, "Mn": marks, "Cf": formats}
    changed: set[str] = set()
    for name, found in classes.items():
        name = name.rstrip("o")
        moved = {c for c in found if not unicodedata.category(c).startswith(name)}
        changed |= (
            known(name) - found | moved | set(regex.findall(rf"\P{{{name}}}", "".join(found)))
        )
    wanted = {c: name.upper() for name, found in classes.items() for c in found}
    return ranges(wanted, changed.__contains__)


def for_normal_forms() -> Iterator[Range]:
    nfkd, marks = normalizers.NFKD(), dropped(normalizers.StripAccents())
    joining = set(regex.findall(r"\p{NFKD_QC=N}|\p{NFC_QC=M}", TEXT))
    old = {c for c in joining if nfkd.normalize_str(c) != c}
    old |= set(nfkd.normalize_str("".join(old)))
    wanted = dict.fromkeys(old, "LO") | dict.fromkeys(marks, "MN")
    changed = (joining | known("M")) - set(wanted)
    changed |= {c for c in marks if unicodedata.category(c)[0] != "M"}
    return ranges(wanted, changed.__contains__)


def for_patterns() -> Iterator[Range]:
    unassigned = normalizers.Replace(Regex(r"\p{Cn}"), "")
    new = set(unassigned.normalize_str("".join(c for c in TEXT if unicodedata.category(c) == "Cn")))
    wanted: dict[str, str] = {}
    for name in sorted(set(map(unicodedata.category, TEXT))):
        others = normalizers.Replace(Regex(rf"\P{{{name}}}"), "")
        wanted |= dict.fromkeys(others.normalize_str("".join(new)), name.upper())
    return ranges(wanted, new.__contains__)


def table(comment: str, name: str, rows: Iterator[Range]) -> str:
    items = [f"{{0x{first:05X}, 0x{last:05X}, {category}}}," for first, last, category in rows]
    lines = "".join(f"    {' '.join(items[i : i + 4])}\n" for i in range(0, len(items), 4))
    return f"// {comment}\nstatic const wick_code_range {name}[] = {{\n{lines}}};\n\n"


def main() -> None:
    assert unicodedata.unidata_version == "14.0.0", "run this with Python 3.11"
    tables = (
        table("Punctuation, nonspacing marks and format characters.", "in_unicode_8", for_bert())
        + table("Marks, and what normal forms change.", "in_unicode_9", for_normal_forms())
        + table("What Unicode 14 lacks.", "in_unicode_16", for_patterns())
    )
    used = sorted(set(regex.findall(r", (\w\w)\}", tables)))
    names = "".join(f"  {name} = UTF8PROC_CATEGORY_{name},\n" for name in used)
    HEADER.write_text(
        "// Where the tokenizers package gives characters another category than utf8proc or PCRE2\n"
        "// may. scripts/unicode_differences.py writes this file, and only unicode.c includes it.\n"
        "#include <utf8proc.h>\n\n"
        f"// clang-format off\nenum {{\n{names}}};\n\n{tables}// clang-format on\n"
    )


if __name__ == "__main__":
    main()
