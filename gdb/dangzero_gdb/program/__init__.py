"""What GDB knows of the program: its memory, symbols, types and variables."""
