"""A platform's sheet of marks: reading it, and filling it in."""
