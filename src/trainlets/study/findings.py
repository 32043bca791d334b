"""What a study found, in brief: for the terminal, the claims page and the HTML report."""

from typing import NamedTuple

import pandas as pd

from trainlets.study.verdicts import Verdict

_PAPERS = {"The report": "Report", "The slides": "Slides"}


class PaperFindings(NamedTuple):
    paper: str
    # All four verdicts, even those that no claim got.
    counts: dict[Verdict, int]
    # The statements of the claims, under a heading for each outcome that some claim had.
    outcomes: dict[str, list[str]]
    # Why, if no claim was judged.
    excuse: str
    rows: list[dict[str, object]]

    @property
    def tally(self) -> str:
        return ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items())


def findings(claims: pd.DataFrame) -> list[PaperFindings]:
    """`claims` holds the rows of claims.csv."""
    claims = claims.astype(object).fillna("")
    return [
        _of_paper(paper, claims[claims["source"].str.startswith(prefix)])
        for paper, prefix in _PAPERS.items()
    ]


def as_lines(claims: pd.DataFrame) -> list[str]:
    lines = []
    for found in findings(claims):
        lines += ["", f"{found.paper}: {found.tally}.", *[f"  {found.excuse}"] * bool(found.excuse)]
        for heading, statements in found.outcomes.items():
            lines += [f"  {heading}:", *(f"    {statement}" for statement in statements)]
    return lines


def _of_paper(paper: str, rows: pd.DataFrame) -> PaperFindings:
    held, failed = (rows["verdict"] == each for each in list(Verdict)[:2])
    confirmed = rows["control_verdict"].isin([Verdict.REPRODUCED, ""])
    outcomes = {
        "Reproduced": held & confirmed,
        "Reproduced as made, but not by its control": held & ~confirmed,
        "Not reproduced": failed,
    }
    untested = (rows["verdict"] == Verdict.NOT_TESTABLE).all() and rows["note"].nunique() == 1
    return PaperFindings(
        paper,
        {verdict: int((rows["verdict"] == verdict).sum()) for verdict in Verdict},
        {title: list(rows["claim"][chosen]) for title, chosen in outcomes.items() if chosen.any()},
        rows["note"].iloc[0] if untested else "",
        rows.to_dict("records"),
    )
