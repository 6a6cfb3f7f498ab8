"""Executables that take another tool's command line. Each module has `main(arguments)`."""
