"""The balancing program that gives every weight in both studies."""
