"""Text that a notebook shows as it is."""


class Summary(str):
    """A string whose repr is itself, so that `model.summary()` reads well without `print`."""

    def __repr__(self) -> str:
        return str(self)
