"""nbgrader's settings for this course folder."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "heldout"

# An answer cell carries its own prompt, such as `cv_mae = ""`, so a solution leaves no stub.
c.ClearSolutions.code_stub = {"python": ""}

# Put this project's repair, confined execution and sanitising behind `nbgrader autograde` and the
# formgrader's button. Without this line they grade as stock nbgrader does, with no confinement.
c.Autograde.exporter_class = "autograder.grading.plugin.HeldOut"

# Seconds that one cell may take. `autograder grade --timeout` overrides it.
c.Execute.timeout = 30
