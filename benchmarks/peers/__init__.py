"""What the peers run. Each file runs in its own environment, so none imports mixlasso."""
