"""The error for mistakes that a user can mend."""


class InputError(ValueError):
    """A file, study or argument is wrong; the message names the cause and the remedy."""
