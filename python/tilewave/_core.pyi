from collections.abc import Callable
from typing import Any

version: str
direct: Any

class TaskIsDone(BaseException): ...

class Tree:
    @property
    def size(self) -> int: ...
    @property
    def type(self) -> str: ...

# The functions take keywords alone, and the modules that call them give the types.
def __getattr__(name: str) -> Callable[..., Any]: ...
