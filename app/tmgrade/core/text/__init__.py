"""Text in and out: decoding, keys for matching, phrasing and escaping."""
