"""Times `wick serve` against `wick generate`, and then puts it under load.

Example: python -m bench.server --seconds 30
"""

import argparse
import sys

from bench.server import speed

parser = argparse.ArgumentParser("python -m bench.server", description=__doc__)
parser.add_argument("--threads", type=int, default=2, help="(default: 2)")
parser.add_argument("--rounds", type=int, default=3, help="of timing, or 0 for none (default: 3)")
parser.add_argument("--seconds", type=float, default=120, help="of load, or 0 (default: 120)")
options = parser.parse_args()
found = speed.compare(options.threads, options.rounds, options.seconds)
print(found.markdown, end="")
sys.exit(found.has_failed)
