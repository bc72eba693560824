"""Reports as text, CSV, Markdown and JUnit."""
