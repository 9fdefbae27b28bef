"""The library's failures and warnings. Each carries its message."""


class Error(Exception):
    """Any failure that the library reports."""


class InputError(Error):
    """A file or an array cannot be read as it is, or a file cannot be written."""


class UsageError(Error, ValueError):
    """An option or an argument is wrong."""


class DeviceError(Error):
    """A GPU that was asked for is not usable."""


class OutOfMemoryError(Error, MemoryError):
    """The host's memory ran out."""


class CancelledError(Error):
    """Another thread called the plan's `cancel`."""


class ImformWarning(UserWarning):
    """There is a result, but it may not be the one that was meant."""


BY_STATUS = {1: InputError, 2: UsageError, 3: DeviceError, 4: OutOfMemoryError, 5: CancelledError}
