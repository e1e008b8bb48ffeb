"""Models whose complexity is a single count: polynomials, PCR and PLS."""
