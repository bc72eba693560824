"""What `train_matcher.py` is made of: the labelled text, the network, and the fitting."""
