"""The Pydantic shapes of reports, and of what the service takes and gives."""
