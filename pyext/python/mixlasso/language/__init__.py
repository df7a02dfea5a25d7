"""Number formats and whole-sentence catalogues."""
