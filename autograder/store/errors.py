"""The one error that commands show as a message, without a traceback."""


class UserError(Exception):
    """Something the person at the keyboard can put right. The message says how."""
