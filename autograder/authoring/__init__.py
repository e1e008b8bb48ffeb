"""Start a course or a unit, and try a master or a notebook before it counts."""
