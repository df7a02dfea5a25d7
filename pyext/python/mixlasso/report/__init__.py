"""Finding the sources of a report and rendering it."""
