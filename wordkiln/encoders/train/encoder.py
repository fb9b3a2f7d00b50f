"""Publishing a pretrained encoder as a version."""

from wordkiln.core.context import Built, JobContext
from wordkiln.encoders.copies import describe_encoder, store_encoder
from wordkiln.encoders.spec.encoder import EncoderJob
from wordkiln.encoders.train.loading import load_encoder


def build(job: EncoderJob, context: JobContext) -> Built:
    encoder = load_encoder(job, context, job.params)
    metrics = {"encoder": describe_encoder(encoder)}
    return Built(store_encoder(encoder), encoder.dim, encoder.tokenizer.last_token() + 1, metrics)
