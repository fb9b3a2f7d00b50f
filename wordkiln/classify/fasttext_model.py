"""An imported fastText classifier, which is also a model of its words."""

from wordkiln.classify.fasttext import FasttextScorer, check_fasttext
from wordkiln.classify.model import Classifier
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.words.model import Words


class FasttextClassifier(Classifier, Words):
    evaluations = (*Classifier.evaluations, *Words.evaluations)

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        self.scorer = FasttextScorer(version.arrays)

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        check_fasttext(check, cls._check_labels(check, manifest))
        Words.check(check, manifest)

    def warm_up(self) -> None:
        Words.warm_up(self)
        self._warm_scorer()
