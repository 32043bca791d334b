"""The names by which the workflow, the figures and the claims refer to runs and tables."""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import Literal

from trainlets.study.report.plan import Experiment, Group, Run, RunName

# The pursuits that code unseen faces with each final dictionary.
Coder = Literal["sp", "omp"]


class Table(StrEnum):
    """The kinds of table that an experiment saves."""

    # From the runs' histories.
    RESULTS = auto()
    TESTS = auto()
    CURVES = auto()
    EFFECTS = auto()
    DIFFERENCES = auto()
    LIGHTER = auto()
    PROJECTION = auto()
    # From their dictionaries.
    SIMILARITY = auto()
    NONZEROS = auto()
    ERRORS = auto()
    COMPRESSION = auto()
    ATOMS = auto()
    USES = auto()
    ATOM_PICTURES = auto()
    RECONSTRUCTIONS = auto()

    def of(self, experiment: Experiment) -> str:
        """The name under which a claim finds this table of `experiment`."""
        return f"{experiment}_{self}"

    def file(self, experiment: Experiment) -> str:
        is_pictures = self in (Table.ATOM_PICTURES, Table.RECONSTRUCTIONS)
        return f"{self.of(experiment)}.{'npz' if is_pictures else 'csv'}"


class Label(StrEnum):
    """The rows of config that figures and claims count on. Users add others."""

    # Experiment 1: the report's variants.
    A = "A"
    B = "B"
    C = "C"
    D = "D"
    E = "E"
    F = "F"
    G = "G"
    # Experiments 2 and 3.
    SP = "SP"
    OMP = "OMP"
    SP_GRAM = "SP_Gram"
    OMP_PARALLEL = "OMP_parallel"
    OMP_EQUAL_TIME = "OMP_equal_time"
    OMP_NO_GRAM = "OMP_no_Gram"
    OMP_NO_GRAM_PARALLEL = "OMP_no_Gram_parallel"
    SP_NO_GRAM = "SP_no_Gram"
    SHORTLIST = "shortlist"
    # Beyond the report.
    ADAPTIVE_START = "adaptive_start"
    ADAPTIVE_STEP = "adaptive_step"
    ADAPTIVE = "adaptive"
    ADAPTIVE_ORMP = "adaptive_ORMP"
    ADAPTIVE_SHORTLIST = "adaptive_shortlist"


ATOMWISE = (Label.B, Label.C)
LOW_MINIMUM, HIGH_MINIMUM = (Label.D, Label.E), (Label.F, Label.G)
GLOBAL = LOW_MINIMUM + HIGH_MINIMUM
CLEARS_ALL, CLEARS_SUBSET = (Label.B, Label.D, Label.F), (Label.C, Label.E, Label.G)
VARIANTS = (Label.A, *ATOMWISE, *GLOBAL)
# The published algorithm, from which the runs beyond the report depart.
PUBLISHED_RUN = RunName(Group.LOW_K, Label.B)

# data.json has a stamp for each group of runs, and these two.
ALL_FACES, BOTH_EXPERIMENTS = "faces", "overall"


def stock_first(runs: Iterable[Run]) -> list[Run]:
    """A group's first run speaks for its sizes, and Snakemake lists the user's rows first."""
    groups, labels = ({str(each): n for n, each in enumerate(kind)} for kind in (Group, Label))

    def place(run: Run) -> tuple[int, int]:
        return groups.get(run.group, len(groups)), labels.get(run.label, len(labels))

    return sorted(runs, key=place)


def is_coded(run: Run) -> bool:
    """Whether its dictionary codes the test faces. Experiment 2's other runs only measure time."""
    return run.experiment == Experiment.THREE or (run.group == Group.TWO and not run.bound_by_time)


def next_atoms(label: str) -> str:
    """The name, in a table of atom pictures, of those that follow the run's first ones."""
    return f"{label}, next"
