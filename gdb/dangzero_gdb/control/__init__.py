"""Stopping the program where the runtime asks, and starting it again."""
