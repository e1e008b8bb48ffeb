"""nbgrader's settings for this course folder."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "heldout"

# An answer cell carries its own prompt, such as `cv_mae = ""`, so a solution leaves no stub.
c.ClearSolutions.code_stub = {"python": ""}
