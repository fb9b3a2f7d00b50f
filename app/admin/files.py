"""Routes for uploaded files."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.admin.paths import NewFileName
from app.admin.schemas import Page, page_reply
from app.admin.services import Admin
from app.admin.uploads import receive
from wordkiln.core.specs.base import FileName
from wordkiln.service.db.files import FileRecord

router = APIRouter()

_NAME = Path(description="A label, in any script.", examples=["notes.txt"])
Name = Annotated[FileName, _NAME]
NewName = Annotated[NewFileName, _NAME]

_RAW_BODY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.put("/files/{name:path}", openapi_extra={"requestBody": {"content": _RAW_BODY}})
async def upload_file(name: NewName, request: Request, admin: Admin) -> FileRecord:
    """Store the body under a name. A second upload replaces it, but not for jobs already queued."""
    with admin.store.scratch.folder() as folder:
        path = folder / "upload"
        digest = await receive(request, path, admin.settings.max_upload_bytes)
        return await run_in_threadpool(admin.files.add, name, path, digest)


@router.get("/files", response_model=Page[FileRecord])
async def list_files(admin: Admin) -> Response:
    """The uploaded files, by name."""
    return await page_reply(await run_in_threadpool(admin.files.all))


@router.delete("/files/{name:path}", status_code=204)
def delete_file(name: Name, admin: Admin) -> None:
    """Remove a file. Jobs already queued keep its content until they end."""
    admin.files.delete(name)
    admin.free_space()
