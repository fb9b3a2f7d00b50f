"""Distilling a sentence encoder into a table of word vectors.

1. Documents are split into passages. Those with the lowest hashes are the sample, so repeats count
once and order does not matter.
2. The teacher reads the sample, each word alone, and mixtures of its own words, which show how much
the common words weigh. Its vectors are centred, projected and partly whitened.
3. Each word starts from its own vector. Its length, which is its weight in a text, is predicted
from its frequency and its subword tokens and vector. One linear map then corrects all words.
4. Each row is fitted to the passages by ridge regression towards that start.
5. Rows for n-grams of 3 or 4 characters, or 1 to 3 in CJK, are fitted to the words' vectors.
"""
