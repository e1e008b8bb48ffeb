"""The helper package of Held Out: fits, splits and cross-validation."""
