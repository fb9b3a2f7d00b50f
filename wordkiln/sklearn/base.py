"""The base of the estimators, which have a job's fields as their parameters."""

from collections.abc import Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from wordkiln.client.remote_model import RemoteModel
from wordkiln.core.specs.job import JOB_FIELDS
from wordkiln.model import AnyModel, Model, load

_JOB_FIELDS = {*JOB_FIELDS, "progress"} - {"algorithm", "model"}


class JobEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose extra keywords are a job's fields. `params__dim` sets a nested one.

    Like any parameter of an estimator, each field is also an attribute.
    """

    model: Any
    job: dict[str, Any]
    model_: AnyModel | RemoteModel

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks for attributes before there is a job.
        if name in (job := vars(self).get("job", {})):
            return job[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name.partition("__")[0] in _JOB_FIELDS:
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        given = super().get_params(deep=False) | self.job
        inner = {
            f"{field}__{name}": value
            for field, part in self.job.items()
            if deep and isinstance(part, Mapping)
            for name, value in part.items()
        }
        return dict(given | inner)

    def set_params(self, **params: Any) -> Self:
        # Whole fields first, so that `params` cannot undo `params__dim`.
        for name in sorted(params, key=lambda name: name.count("__")):
            if name in self._get_param_names():
                setattr(self, name, params[name])
            else:
                self.job = _with(self.job, name.split("__"), params[name])
        return self

    def _given_model(self) -> AnyModel | RemoteModel | None:
        # An alias may move, and the fitted columns or classes must not.
        if isinstance(self.model, RemoteModel):
            return self.model.pin()
        is_open = self.model is None or isinstance(self.model, Model)
        return self.model if is_open else load(self.model)

    def _fitted(self) -> AnyModel | RemoteModel:
        check_is_fitted(self)
        return self.model_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _with(fields: Mapping[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    """Return a copy with one nested field set, since clones of an estimator may share dicts."""
    name, *rest = path
    return {**fields, name: _with(fields.get(name) or {}, rest, value) if rest else value}
