"""The HTTP API. A route translates in, calls one service function, and translates out."""
