"""The commands that drive several stages."""
