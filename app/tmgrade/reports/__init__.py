"""The shapes of reports, and their CSV and Markdown forms."""
