"""Start a course or a unit, and make what students get."""
