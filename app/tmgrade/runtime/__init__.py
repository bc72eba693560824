"""A process's settings, logs and tuning."""
