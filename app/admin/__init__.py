"""The routes behind the admin key: documents, files, jobs, aliases and versions."""

from fastapi import APIRouter, Depends

from app.admin import documents, files, jobs, models
from app.admin.paths import refuse_ambiguous_path

router = APIRouter(tags=["admin"], dependencies=[Depends(refuse_ambiguous_path)])
for feature in (documents, files, jobs, models):
    router.include_router(feature.router, prefix="/v1/admin")
