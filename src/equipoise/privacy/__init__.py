"""Differentially private treatment rules. The proofs are in docs/privacy.md."""
