"""The verdicts of judges other than the matcher, and how far each judge can be trusted."""
