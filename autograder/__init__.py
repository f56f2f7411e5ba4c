"""Grade programming homework fairly, safely and fast."""

__version__ = "0.2.0"
