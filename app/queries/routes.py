"""The router of every query."""

from fastapi import APIRouter

from app.queries import (
    classify,
    cohere,
    models,
    nearest,
    openai,
    search,
    similarity,
    texts,
    tfidf,
    vectors,
    versions,
)

router = APIRouter()
for _module in (models, vectors, similarity, nearest, texts, tfidf, search, classify, versions):
    router.include_router(_module.router)
for _module in (openai, cohere):
    router.include_router(_module.router)
