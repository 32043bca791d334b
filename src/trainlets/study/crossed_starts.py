"""Each update from the other's start, to tell what the start gains from what the step does."""

import scipy.sparse

from trainlets.learning.adaptive_step import AdaptiveStep
from trainlets.learning.steps import PublishedStep
from trainlets.learning.training_state import Training


class PublishedFromWavelets(PublishedStep):
    def start(self, training: Training) -> scipy.sparse.csr_array:
        return AdaptiveStep().start(training)


class AdaptiveFromRandom(AdaptiveStep):
    def start(self, training: Training) -> scipy.sparse.csr_array:
        return PublishedStep().start(training)
