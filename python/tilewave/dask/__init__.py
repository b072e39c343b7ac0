"""The package's own functions, which all take Dask arrays."""

from .. import *  # noqa: F403
from .. import __all__ as __all__
