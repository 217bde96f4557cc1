"""`python -m benchmarks [name ...]` prints each benchmark's tables. ArviZ 1.x needs Python 3.12 or later."""

import importlib
import sys

NAMES = (
    "speed",
    "memory",
    "width",
    "from_sampler",
    "live",
    "calibration",
    "misfit",
    "false_alarms",
    "hard",
    "wide",
    "likelihoods",
    "limits",
)

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f"benchmarks.{name}").main()
