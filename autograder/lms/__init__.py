"""Learning platforms: their downloads, their sheets, and late work."""
