"""From a notebook's outputs to its marks, and those marks over time."""
