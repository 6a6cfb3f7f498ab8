"""What the commands find out about an object, and their words for it."""
