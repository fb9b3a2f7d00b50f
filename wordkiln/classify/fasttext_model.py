"""An imported fastText classifier, which is also a model of its words."""

from wordkiln.artifacts.checks import ArrayCheck
from wordkiln.artifacts.folder import StoredVersion
from wordkiln.artifacts.manifest import Manifest
from wordkiln.classifiers.fasttext import FasttextScorer, check_fasttext
from wordkiln.models.classifier import Classifier
from wordkiln.models.words import Words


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
