"""Use cases, shared by the API and the pages. Each function is given the `Service`."""

from tmgrade.server.service.core import Service, Tagged

__all__ = ["Service", "Tagged"]
