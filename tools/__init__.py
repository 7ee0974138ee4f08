"""What keeps the docs in step with the tables and the config's model."""
