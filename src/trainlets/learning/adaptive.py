"""The default step rule."""

from trainlets.learning.steps import PublishedStep


class AdaptiveStep(PublishedStep):
    pass
