"""Prints the best of five times, in seconds, that XLA's own parser takes over an HLO text."""

import sys
import timeit
from pathlib import Path

from jaxlib import _hlo

text = Path(sys.argv[1]).read_text()
print(min(timeit.repeat(lambda: _hlo.hlo_module_from_text(text), number=1, repeat=5)))
