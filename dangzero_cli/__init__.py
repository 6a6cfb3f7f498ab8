"""Find use-after-free bugs in unmodified Linux programs."""
