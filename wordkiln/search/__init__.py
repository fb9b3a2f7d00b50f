"""Search: documents, postings, filters and ranking.

A segment's packed arrays, for V terms, N documents and P passages:

- `token_codes`, uint16, with the offsets `tokens_bounds` (P): `kernels.tokens` has the codes.
  `token_overflow` is int32, and `token_overflow_starts`, int64, has each block's start in it.
- `filter_keys`: a field's number in three hexadecimal digits, a letter for the kind of key, and a
  value.
- `postings_starts`, int64 (V + 1, 3): where each term starts in the next three arrays.
- `postings_runs`, uint16 (n, 4): for each term and window that has it, the window, its numbers of
  small and of large postings, and its highest impact × 65,535, rounded up.
- `postings_small`, uint16, `postings_large`, int32 (n, 2), and `postings_norms`, float32 (N), are
  as in `kernels.postings`. The norms use the segment's mean length.

BM25 proposes its best 100 documents, an encoder 100, and learned vectors 20. With no encoder, the
vectors propose 100 if there is a filter or the query's words are all rare. A title counts twice
more in its document's first passage. The constants were chosen on these sets:

- The hybrid weights and `dim`: CACM, CISI, LISA, MED, NPL, TIME, SQuADShifts (Wikipedia, Amazon,
  Reddit), DRCD, CMRC's trial split, and searches made from Wikipedia and from the training splits
  of Banking77, THUCNews and STS-B (English, Chinese).
- The weights of character pairs, common words and exact forms: MED, CACM, StackFAQ, HWU64, DRCD,
  KorQuAD, and XQuAD in Chinese, German, Spanish and Arabic.
- `relevance`: the first five of those, and Chinese XQuAD.
- How near a hit must be: searches among one example of each of HWU64's intents.
- The score with an encoder: StackFAQ, a COVID FAQ, CLINC150, HWU64, MED, CACM, NFCorpus, names from
  DBpedia, AFQMC, BQ and DRCD.
"""
