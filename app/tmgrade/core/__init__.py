"""What every package uses: refusals, limits, vocabulary, text, statistics and JSON."""
