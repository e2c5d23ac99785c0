"""The console: files that call the API from the browser, and the routes that sign it in."""

from fastapi import FastAPI

from service.web import pages, signing


def install(app: FastAPI) -> None:
    for router in (pages.router, signing.router):
        app.include_router(router, include_in_schema=False)
