"""The reference for an encoder's vectors. It runs in the environment that has torch.

Usage: python torch_peer.py FOLDER TEXTS.json VECTORS.npy
"""

import json
import sys
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

if __name__ == "__main__":
    folder, texts, vectors = sys.argv[1:]
    model = SentenceTransformer(folder, device="cpu", local_files_only=True)
    np.save(vectors, model.encode(json.loads(Path(texts).read_bytes())))
