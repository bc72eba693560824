"""Matching, metrics, aggregation and the decisions made from them."""
