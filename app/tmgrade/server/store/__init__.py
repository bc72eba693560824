"""All SQL. Functions take a connection; the service decides what makes one transaction."""
