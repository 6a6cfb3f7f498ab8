"""From an address to its line and inlined calls, reading as little DWARF as that takes.

pyelftools decodes every entry that it passes, too slowly for large units, and reads no split
DWARF. Here entries are skipped by their size, and only those around the address are decoded.
Damaged data raises UnreadableError and nothing else; it never loops.
"""
