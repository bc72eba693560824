"""Having a model or a tool give verdicts, and scoring any judge on a labelled set."""
