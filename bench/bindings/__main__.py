"""Times a call through each binding beside the plain C call: `python -m bench.bindings [cpp]`."""

import argparse
import importlib
import pkgutil
from pathlib import Path


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name for module in modules if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", help=f"any of {', '.join(known)}; all by default")
    languages = parser.parse_args().languages or known
    if unknown := set(languages) - set(known):
        parser.error(f"there is no binding for {', '.join(sorted(unknown))}")
    for language in languages:
        print(f"\n## {language}\n", flush=True)
        importlib.import_module(f"bench.bindings.{language}").main()


if __name__ == "__main__":
    main()
