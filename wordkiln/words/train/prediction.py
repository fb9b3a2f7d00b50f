"""What word2vec and fastText share: training input rows by predicting words, under any loss."""

from dataclasses import dataclass
from typing import Any

from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Arrays, Floats
from wordkiln.training.embeddings.start import Start
from wordkiln.training.epochs import Plan, run_epochs
from wordkiln.vectors.spec import WindowParams
from wordkiln.words.train.fine_tuning import FineTuning
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.huffman import NO_TREE, Tree, huffman_tree
from wordkiln.words.train.softmax_learner import SoftmaxLearner
from wordkiln.words.train.window_learner import WindowLearner

_WORKING_LENGTH = 2.0
# Subsampling that leaves less of the text than this was meant for a much larger vocabulary.
_THIN_SHARE = 0.1


@dataclass(frozen=True)
class Outcome:
    rotated: Arrays
    unrotated: Arrays
    metrics: dict[str, Any]


def learn_to_predict(
    algorithm: str, inputs: Inputs, params: WindowParams, start: Start, context: JobContext
) -> Outcome:
    """Train `inputs.rows` in place, and return the output layer."""
    tree, old_outputs = _output_layer(algorithm, params, start)
    tuning = FineTuning.choose(params, start.base if old_outputs is None else None, _WORKING_LENGTH)
    plan, scale = Plan(tuning.epochs, start.threads, params.seed), tuning.scale
    learner = (SoftmaxLearner if params.loss == "softmax" else WindowLearner)(
        start.corpus.ids,
        start.corpus.counts,
        inputs._replace(rate_scale=tuning.rate_scale),
        tree,
        params,
        start.threads,
        tuning.warm_up,
    )
    outputs = learner.state["outputs"][:, : params.dim]
    if old_outputs is not None:
        outputs[: len(old_outputs)] = old_outputs
    inputs.rows[: inputs.inherited] *= scale
    if context.cluster and isinstance(learner, WindowLearner):
        metrics = context.cluster.run_epochs(learner, plan, context)
    else:
        metrics = run_epochs(learner, plan, context)
    _check_examples(metrics["examples"], learner.words * plan.epochs, params, context)
    if scale != 1:
        inputs.rows[...] /= scale
        outputs *= scale
    paths: Arrays = {"huffman_starts": tree.starts, "huffman_turns": tree.turns}
    return Outcome({"output_weights": outputs}, {} if tree is NO_TREE else paths, metrics)


def _output_layer(algorithm: str, params: WindowParams, start: Start) -> tuple[Tree, Floats | None]:
    """Return the tree, and the base's output weights if they are still valid."""
    weights = start.base_array("output_weights", algorithm, loss=params.loss)
    if params.loss != "hierarchical":
        return NO_TREE, weights
    if weights is None or start.base_version is None or len(start.corpus.words) > start.inherited:
        return huffman_tree(start.corpus.counts), None
    arrays = start.base_version.arrays
    return Tree(arrays["huffman_starts"].copy(), arrays["huffman_turns"].copy()), weights


def _check_examples(examples: int, words: int, params: WindowParams, context: JobContext) -> None:
    remedy = f"Raise sample from {params.sample:g}, or set it to 0 to keep every word."
    if not examples:
        raise InvalidInput(f"Subsampling left no training pairs. {remedy}", param="params.sample")
    if examples < _THIN_SHARE * words:
        context.monitor.warn(f"Subsampling dropped most of the text. {remedy}")
