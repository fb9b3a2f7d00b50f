"""Parameters of the neural language model."""

from wordkiln.specs.dense import DenseParams


class NnlmParams(DenseParams):
    pass
