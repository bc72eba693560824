"""What `fit_matcher.py` is made of: the labelled set, boilerplate to set against it, and the fitting."""
