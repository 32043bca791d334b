"""The report's claims: a module for each experiment."""

from trainlets.study.report.claims import experiment1, experiment2, experiment3, lighter

CLAIMS = experiment1.CLAIMS + experiment2.CLAIMS + lighter.CLAIMS + experiment3.CLAIMS
UNJUDGED = (
    "This scale is too small to judge the report: it has one seed and no controls. "
    "Run scale=medium for verdicts."
)
