"""Train text vectors, serve them to an OpenAI client, and retrain without breaking stored ones.

Usage: python embedding_service.py FOLDER
"""

import sys

import numpy as np
from openai import OpenAI

import wordkiln

client = wordkiln.Client()
client.train("notes", sys.argv[1], "contrastive", preset="fast")

api = OpenAI(base_url=f"{client.url}/v1", api_key="unused")
texts = ["He plays music on the piano.", "The river floods in spring."]
stored = [row.embedding for row in api.embeddings.create(model="notes", input=texts).data]

job = client.train("notes", sys.argv[1], "contrastive", preset="fast", params={"min_count": 2})
query = api.embeddings.create(model="notes", input="water in a river").data[0].embedding
print(job.ref, texts[np.argmax(np.array(stored) @ query)])
