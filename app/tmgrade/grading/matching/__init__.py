"""Which part of the gold each part of a prediction stands for."""
