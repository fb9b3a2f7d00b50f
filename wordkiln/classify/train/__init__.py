"""Training, calibrating and evaluating a classifier.

A text's terms are weighted by (1 + ln tf) × √idf. Unknown terms count in the row's length, so a
mostly unknown text gets low probabilities. A feature is penalised less the better it predicts the
labels. Naive Bayes is added only if texts have one label and each label has 20 rows. A row is
checked for a wrong label by its scores less its own part in them.
"""
