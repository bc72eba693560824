"""One module for each family of rules. Its docstring heads that family in the manual."""
