VERSION = "1.0.0"

# Rises whenever a release can change a result. A run keeps the one it was graded under.
SCORING_VERSION = 3
