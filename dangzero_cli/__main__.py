"""The entry point. Start-up time is part of every run, and garbage collection is much of it."""

import atexit
import gc


def start() -> None:
    """Run the CLI, without collecting while it loads or while it exits."""
    gc.disable()
    from dangzero_cli.main import main

    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    start()
