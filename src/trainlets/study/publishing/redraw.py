"""Deriving the published claims, figures and summaries from the published records alone."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from trainlets.study.figure import Figure, Section, Stamp
from trainlets.study.publishing.contents import SLIDES, STUDY
from trainlets.study.publishing.pictures import crediting_orl, draw_compactly
from trainlets.study.publishing.published_study import PublishedStudy
from trainlets.study.publishing.records import DIGITS
from trainlets.study.report.claims import experiment1, experiment2, experiment3, lighter
from trainlets.study.report.figures import report_figures
from trainlets.study.report.names import Table
from trainlets.study.report.plan import Experiment
from trainlets.study.slides.claims import CLAIMS as SLIDES_CLAIMS
from trainlets.study.slides.figures import slides_figures
from trainlets.study.tables import Tables, write_table
from trainlets.study.verdicts import Claim, Lender, judge_claims, leave_unjudged

_PARTS: dict[str, tuple[Section, list[Claim]]] = {
    Experiment.ONE: (Section.EXPERIMENT1, experiment1.CLAIMS),
    Experiment.TWO: (Section.EXPERIMENT2, experiment2.CLAIMS + lighter.CLAIMS),
    Experiment.THREE: (Section.EXPERIMENT3, experiment3.CLAIMS),
    Experiment.BEYOND: (Section.BEYOND, []),
    SLIDES: (Section.SLIDES, SLIDES_CLAIMS),
}
# The derived tables that are short enough to read, and that prose may quote.
_SUMMARIES = (Table.RESULTS, Table.DIFFERENCES, Table.COMPRESSION, Table.EFFECTS, Table.PROJECTION)
Studies = Mapping[str, PublishedStudy]


def redraw(folder: Path, max_mb: float) -> Iterator[str]:
    """Write claims.csv, provenance.csv, summaries/ and figures/, and say what is still missing."""
    studies = read_studies(folder)
    write_table(published_claims(studies), folder / "claims.csv")
    provenance = [row for study in studies.values() for row in study.provenance()]
    write_table(pd.DataFrame(provenance), folder / "provenance.csv")
    drawn = 0
    for name, study in studies.items():
        stems = [kind.of(experiment) for experiment in Experiment for kind in _SUMMARIES]
        for stem in filter(study.tables.__contains__, [*stems, "fig10_inner_products"]):
            write_table(study.tables[stem], folder / "summaries" / name / f"{stem}.csv", DIGITS)
        needed = study.contents.needed()
        if missing := [path for path in needed if path not in study.records]:
            runs = ", ".join(dict.fromkeys(path.partition("/seed")[0] for path in missing))
            yield f"{name} lacks {len(missing)} of its {len(needed)} records, in {runs}."
        for figure, inputs in drawable(study):
            draw_compactly(figure, inputs, study.config["scale"], folder / "figures")
            drawn += 1
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
    if size > max_mb:
        raise ValueError(f"{folder} holds {size:.1f} MB, above publish.max_mb ({max_mb:g})")
    yield f"Wrote claims.csv and {drawn} figures. {folder} holds {size:.1f} MB."


def read_studies(folder: Path) -> dict[str, PublishedStudy]:
    files = sorted(folder.glob(f"studies/*/{STUDY}"))
    if not files:
        raise ValueError(f"no study is published in {folder}: see published/README.md")
    return {file.parent.name: PublishedStudy(file.parent) for file in files}


def published_claims(studies: Studies) -> pd.DataFrame:
    """Judge each part's claims on the one study that shows it."""
    judged = []
    for part, (_, claims) in _PARTS.items():
        names = [name for name in studies if part in studies[name].config["publish"]["parts"]]
        if len(names) > 1:
            raise ValueError(f"{' and '.join(names)} both show {part}: change one's publish.parts")
        if claims and names and (part != SLIDES or SLIDES in studies[names[0]].records):
            judged.append(_judge(part, claims, studies[names[0]], studies))
        elif claims:
            judged.append(leave_unjudged(claims, "This part is not published."))
    return pd.concat(judged, ignore_index=True)


def _judge(part: str, claims: list[Claim], study: PublishedStudy, studies: Studies) -> pd.DataFrame:
    name = study.config["publish"]["margins_from"]
    lender = Lender(f"the study {name}", studies[name].tables) if name in studies else None
    tables = study.records[SLIDES].tables if part == SLIDES else study.tables
    rows = judge_claims(claims, tables, lender)
    return rows.assign(note=(f"Scale: {study.config['scale']}. " + rows["note"]).str.strip())


def drawable(study: PublishedStudy) -> Iterator[tuple[Figure, Tables]]:
    """The figures of the study's parts for which it has all the tables, with those."""
    config, tables = study.config, study.tables
    sections = [_PARTS[part][0] for part in config["publish"]["parts"]]
    figures = report_figures(config, study.runs, study.lighter)
    for figure in [*figures, *slides_figures(config["slides"])]:
        stems = {key: Path(file).stem for key, file in figure.inputs.items()}
        if figure.section in sections and all(stem in tables for stem in stems.values()):
            yield _credited(figure, study), {key: tables[stem] for key, stem in stems.items()}


def _credited(figure: Figure, study: PublishedStudy) -> Figure:
    if Table.RECONSTRUCTIONS in figure.tables and isinstance(figure.data, Stamp):
        return crediting_orl(figure, study.tables["data"]["stamps"][figure.data.key])
    return figure
