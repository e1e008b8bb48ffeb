"""What lies in a course folder, and the types that the stages pass to each other."""
