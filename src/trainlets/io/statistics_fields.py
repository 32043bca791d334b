"""What a model file holds of the codes' statistics, and checks that they suit its atoms."""

from typing import Any

from trainlets.dictionary.conversion import as_dictionary
from trainlets.dictionary.statistics import CodeStatistics
from trainlets.runtime.npz_container import check_array
from trainlets.runtime.validation import check_count


def statistics_fields(statistics: CodeStatistics) -> dict[str, Any]:
    """No checksum is needed, since a file holds only statistics that describe its atoms."""
    return {name: value for name, value in vars(statistics).items() if name != "checksum"}


def restore_statistics(model: Any, fields: dict[str, Any]) -> None:
    """Give a loaded model or dictionary the statistics that were saved with it."""
    atoms = as_dictionary(model)
    n_atoms, rank = atoms.shape[0], len(fields["variances"])
    for name, shape in {"mean": (n_atoms,), "directions": (rank, n_atoms)}.items():
        check_array(fields[name], f"the statistics' {name}", shape, atoms.dtype)
    for name, size in {"variances": rank, "own_variances": n_atoms}.items():
        check_array(fields[name], f"the statistics' {name}", (size,), atoms.dtype, least=0)
    check_count(fields["n_examples"], "the statistics' n_examples")
    if not 0 <= fields["unexplained"] <= 1:
        raise ValueError("the statistics' unexplained share is not between 0 and 1")
    atoms.statistics = statistics = CodeStatistics(**fields, checksum=atoms.checksum())
    # A dense learner makes its dictionary anew on each use.
    if hasattr(model, "statistics_"):
        model.statistics_ = statistics
