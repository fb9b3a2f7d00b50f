"""Building the approximate index, an inverted file (IVF) of clustered vectors.

The arrays, for n rows of D dimensions in C clusters, where W is ceil(D / 16):

- `cluster_centres`, float32 (C, D), and `cluster_centre_mean`, float32 (D).
- `cluster_centre_codes`, tiles (C, D): the centroids less their mean. `cluster_centre_steps` and
  `cluster_centre_biases`, float32 padded to 64: each one's scale, and its product with the mean.
- `cluster_rows`, int32 (n), with the offsets `cluster_starts` (C).
- `cluster_rotation`, float32 (D, 16W): R in the formula of `vectors.kernels.ivf`.
- `cluster_codes`, uint8 (ceil(n / 16), W, 16, 4), in the order of `cluster_rows`. Bits 2p and 2p +
  1 of `[i // 16, w, i % 16, b]` are row i's dimension 16w + 4p + b.
- `cluster_factors`, float32 (ceil(n / 16), 2, 16): that formula's a and s.
- `cluster_efforts`, int64 (2, 2): nprobe and the rerank depth, first for stored rows as queries and
  then for other queries.

The efforts are tuned on 1,000 random words and 1,000 random analogies, or for a search index on
runs of 2 to 8 words from 1,000 passages. Analogies, texts and raw vectors stay exact if no effort
is enough. Both efforts grow with `k` and with `exclude`, and a search whose clusters hold fewer
than `k` answers is repeated exactly.
"""
