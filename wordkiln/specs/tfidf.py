"""Parameters of sparse models."""

from wordkiln.specs.base import Spec


class TfidfParams(Spec):
    pass
