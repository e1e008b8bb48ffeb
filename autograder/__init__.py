"""The instructor's side of Held Out: a fast, confined path through nbgrader."""
