"""Lists, tables and prose, which no schema describes: threats are found by what things are called."""
