"""From whatever a user gives as a dictionary (an array, a dictionary or a model) to one."""

from typing import Protocol

from numpy.typing import ArrayLike

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.dense import DenseDictionary, as_atoms


class Model(Protocol):
    """A fitted learner."""

    @property
    def dictionary_(self) -> Dictionary: ...


DictionaryLike = ArrayLike | Dictionary | Model


def is_model(given: object) -> bool:
    return hasattr(given, "fit")


def as_dictionary(given: DictionaryLike, name: str = "dictionary") -> Dictionary:
    if isinstance(given, Dictionary):
        return given
    # The second is how scikit-learn's own learners hold their atoms.
    for attribute in ("dictionary_", "components_"):
        if (atoms := getattr(given, attribute, None)) is not None:
            return as_dictionary(atoms)
    if not is_model(given):
        return DenseDictionary(as_atoms(given, name))
    raise ValueError(f"this {type(given).__name__} has no atoms: it must be fitted first")
