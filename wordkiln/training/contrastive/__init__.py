"""Contrastive training of a table of word vectors.

A text's vector is the mean of its distinct words' vectors, each weighted (1 + ln tf) × idf.
Documents are split into passages of up to 200 words, and the table starts from their LSA. Each word
also moves towards those that share its first five letters or a Chinese character. Without pairs, a
span of up to 40 words is paired with the rest of its passage. Each first text must pick its partner
from the batch, under a softmax over cosines divided by `temperature`.
"""
