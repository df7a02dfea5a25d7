"""Resampling, diagnostics and effects."""
