"""Make what students get: their copy of a unit, and the handout that installs it."""
