"""The shapes that a model's answer comes in."""
