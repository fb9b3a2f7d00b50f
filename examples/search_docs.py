"""Search a folder of documents, cite the hits, and keep the index current.

Usage: python search_docs.py FOLDER
"""

import sys

import wordkiln

client = wordkiln.Client()
client.train("help", sys.argv[1], "index")

for hit in client.model("help").search("roll back a version", k=3):
    print(hit.id, hit.section, hit.page, round(hit.relevance, 2))

client.update("help", [{"id": "hours", "text": "Support is open from nine to five."}])
print(client.model("help").search("when is suport open")[0].id)
