"""The built-in matcher: which known threats a threat model states."""
