"""From a submitted folder to a recorded mark."""
