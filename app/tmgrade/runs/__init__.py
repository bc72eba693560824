"""Plans, tallies and reports of runs, and run folders."""
