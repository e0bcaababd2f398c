"""What the simulators return. scikit-learn has the same, but takes a second to import."""

from typing import Any


class Bunch(dict[str, Any]):
    """A dict whose keys are also its attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return list(self)
