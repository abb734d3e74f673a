"""Failures that a user can act on. Each carries the command's exit status."""


class TidegateError(Exception):
    status = 3


class BadInput(TidegateError):
    status = 2


class Conflict(TidegateError):
    """Another writer got there first."""
