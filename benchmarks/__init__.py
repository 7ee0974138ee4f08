"""Timings that `make bench` and `make bench-scale` write into docs/performance.md."""
