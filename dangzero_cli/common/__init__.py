"""What the CLI and the GDB extension must agree on.

GDB's own Python imports this folder, so it keeps to Python 3.9 and the standard library, and
imports nothing else of the CLI.
"""
