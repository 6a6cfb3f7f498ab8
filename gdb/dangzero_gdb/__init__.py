"""The GDB extension. It runs in GDB's own Python, with the standard library only.

It reads the program's memory and never calls into it, so it serves a live process, a core file
and gdbserver alike. Dependencies point one way: `commands`, `launch` -> `control` -> `story` ->
`program` -> `tables`. What it shares with the CLI is in `dangzero_cli.common`.
"""
