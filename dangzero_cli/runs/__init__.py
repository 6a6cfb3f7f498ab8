"""Run directories: the journal that the runtime writes, and what the CLI makes of it."""
