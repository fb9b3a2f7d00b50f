"""Adding up the stored rows of words' n-grams."""

import numpy as np

from wordkiln.arrays import Counts, Floats
from wordkiln.native.jit import kernel


@kernel
def sum_ngram_rows(starts: Counts, found: Counts, bucket_ids: Counts, rows: Floats) -> Floats:
    """For each word w, the sum over its buckets `found[starts[w]:starts[w + 1]]`.

    Bucket `bucket_ids[i]` is `rows[i]`, and any other is zero.
    """
    sums = np.zeros((len(starts) - 1, rows.shape[1]), np.float32)
    for word in range(len(sums)):
        for bucket in found[starts[word] : starts[word + 1]]:
            # Most files store every bucket, and then no search is needed.
            in_place = bucket < len(bucket_ids) and bucket_ids[bucket] == bucket
            place = bucket if in_place else np.searchsorted(bucket_ids, bucket)
            if place < len(bucket_ids) and bucket_ids[place] == bucket:
                for column in range(rows.shape[1]):
                    sums[word, column] += rows[place, column]
    return sums
