"""Run notebooks quickly, within limits and confined.

A warm parent forks a worker for each notebook, and a judge that serves many. The grader sends them
one cell at a time. The warm parent never sees a test or a submission.
"""
