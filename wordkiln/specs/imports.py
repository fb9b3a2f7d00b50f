"""Parameters of importing a file of vectors."""

from wordkiln.specs.base import Spec


class ImportParams(Spec):
    pass
