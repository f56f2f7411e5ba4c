"""Grade programming homework fairly, safely and fast."""
