"""Estimators: the only importers of the Rust extension."""
