"""The processes that run code. They import `course` only if the master does."""
