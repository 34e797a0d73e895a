"""The package's exception for errors that a user can correct."""


class UserError(ValueError):
    """An invalid argument, file or setting. The CLI prints the message without a traceback."""
