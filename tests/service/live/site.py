"""A server's writer, merger and catalog in this process, with no HTTP in front of them."""

from contextlib import asynccontextmanager

from app.serving.catalog import Catalog
from app.serving.merger import Merger
from app.serving.metrics import Metrics
from app.serving.model_cache import ModelCache
from app.serving.writer import Writer
from wordkiln.core.refs import Ref
from wordkiln.search.writes import WriteRequest
from wordkiln.service.db.registry import Registry
from wordkiln.service.maintenance.site import open_site

MODEL = "pages"


class Server:
    def __init__(self, site):
        self.site = site
        self.catalog = Catalog(
            Registry(site.database), ModelCache(*site, 2**30, Metrics(site.database))
        )
        self.merger = Merger(*site, self.catalog)
        self.writer = Writer(site.database, self.catalog, self.merger)

    async def write(self, texts, remove=()):
        documents = [{"id": id_, "text": text} for id_, text in texts.items()]
        return await self.writer.write(
            MODEL, WriteRequest(documents=documents, remove=[*remove]), True
        )

    async def texts(self, target="live"):
        _, index = await self.catalog.latest(Ref(MODEL, target), fresh=True)
        return {each.id: each.text for each in index.segments.read(index.segments.live_rows)}


@asynccontextmanager
async def serving(settings):
    with open_site(settings) as site:
        server = Server(site)
        await server.catalog.refresh()
        try:
            yield server
        finally:
            await server.writer.close()
            await server.merger.close()
