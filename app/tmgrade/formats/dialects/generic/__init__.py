"""Threats in documents that follow no tool's schema.

`outline`, `html`, `data` and `sheets` each turn a format into the one `tree`. Then `reading` takes it through
`labelling` (what is each node called?), `evidence` and `finding` (which are threats?), `values` (what does
each say?), `choosing` (which are told twice?) and `leftovers`.
The known words are all in `columns` and `headings`.
"""
