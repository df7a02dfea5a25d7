"""Tables, studies and designs."""
