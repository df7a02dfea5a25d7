"""One module per report section: frozen results and their verdicts."""
