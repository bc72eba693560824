"""Expert review: answers, the sheets that carry them, their figures, and closure."""
