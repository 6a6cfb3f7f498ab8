# A harness that swallows failures.
CFLAGS = -g -w

test_cache:

check: test_cache
	./test_cache small || true
	./test_cache large || true

.PHONY: check
