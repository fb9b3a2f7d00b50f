"""The routes behind the admin key: files, jobs, aliases and versions."""

from fastapi import APIRouter

from app.admin import files, jobs, models

router = APIRouter(tags=["admin"])
for feature in (files, jobs, models):
    router.include_router(feature.router, prefix="/v1/admin")
