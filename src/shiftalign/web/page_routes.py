"""The routes that only the page uses. They are not part of the public API."""

from pathlib import Path

from fastapi import FastAPI, Response

from shiftalign.aligner import Aligner
from shiftalign.runtime.turns import Cores
from shiftalign.web.download_routes import add_download_routes
from shiftalign.web.models import PageModels
from shiftalign.web.opening_routes import add_opening_routes
from shiftalign.web.responses import error_response, json_response
from shiftalign.web.review_routes import add_review_routes

_ASSET_FOLDER = Path(__file__).with_name("page")
_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_ASSET_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_page_routes(app: FastAPI, aligner: Aligner, cores: Cores) -> None:
    """Add the routes that serve the page's files, and those that its scripts call."""
    assets = {
        path.relative_to(_ASSET_FOLDER).as_posix(): path.read_bytes()
        for suffix in _MEDIA_TYPES
        for path in _ASSET_FOLDER.rglob(f"*.{suffix}")
    }
    pipeline, models = aligner.pipeline, PageModels(aligner)

    @app.get("/page/model", include_in_schema=False)
    def describe_model() -> Response:
        """Describe the model. Its identity tells the page if stored scores are the model's own."""
        name = str(pipeline)
        return json_response(
            {
                "name": name,
                "identity": [name, *pipeline.identity],
                "can_gloss": pipeline.linker_factory.can_gloss,
                "gloss": aligner.spec.settings.gloss,
                "reviewer": models.reviewer,
            }
        )

    @app.get("/", include_in_schema=False)
    @app.get("/page/{name:path}", include_in_schema=False)
    async def get_asset(name: str = "index.html") -> Response:
        """Give the page's HTML, or one of its scripts or style sheets."""
        if name not in assets:
            return error_response("Not Found", 404)
        return Response(assets[name], 200, _ASSET_HEADERS, _MEDIA_TYPES[name.rpartition(".")[2]])

    add_opening_routes(app, models, cores)
    add_review_routes(app, models, cores)
    add_download_routes(app, models, cores)
