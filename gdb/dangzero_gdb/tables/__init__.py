"""The runtime's tables, read through its descriptor. Nothing here needs GDB."""
