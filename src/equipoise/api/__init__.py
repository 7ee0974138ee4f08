"""The methods on a user's own table."""
