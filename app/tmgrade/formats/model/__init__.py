"""What every dialect is read into."""
