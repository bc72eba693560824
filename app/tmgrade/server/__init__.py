"""The API and the pages as one application, and the process that serves it."""
