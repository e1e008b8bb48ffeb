"""From the files that were handed in to notebooks that are fit to run."""
