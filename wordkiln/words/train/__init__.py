"""Training word vectors.

Except under CBOW's sum, rows start within ±1/√dim, not gensim's ±1/dim, and so learn sooner. Below
a million words, that costs CBOW some word similarity. A word's start follows from its spelling and
the seed, so training again on more text stays close to the old space. Fine-tuning reuses output
weights if the algorithm and the loss match and the Huffman tree is unchanged.
"""
