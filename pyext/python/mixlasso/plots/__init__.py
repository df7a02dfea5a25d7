"""The figure theme, and the drawings that the library and the report share."""
