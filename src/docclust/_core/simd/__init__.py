"""The vector loops, and the choice between their paths at run time."""
