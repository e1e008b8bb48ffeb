"""The processes that run code. They import neither nbgrader nor `course`."""
