"""Find the topics of tickets, label a few of them, and classify the rest.

Usage: python triage_tickets.py FILE.csv

The file has the columns `text` and `category`. The second stands in for a person's answers.
"""

import sys

import pandas as pd

import wordkiln

tickets = pd.read_csv(sys.argv[1])
topics = wordkiln.train(tickets.text, "topics")
for topic in topics.labels()[:5]:
    print(topic.count, topic.label, topic.examples[0], sep=" | ")

labelled, model = [], topics
for _ in range(3):
    labelled += [index for index, _ in model.suggest(tickets.text, k=150)]
    rows = tickets.iloc[labelled]  # This is where a person gives each of them a category.
    model = wordkiln.train(rows.text, "classifier", labels=rows.category)

print(model.classify(["my new card still has not arrived", "who won the match"], threshold=0.5))
