"""Talking to a tmgrade server."""

from tmgrade.client.calls import DEFAULT_URL, Client, Prediction

__all__ = ["DEFAULT_URL", "Client", "Prediction"]
