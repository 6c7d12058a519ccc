"""`serve`."""


def serve() -> None:
    import asyncio

    from ..server.mcp_server import serve_stdio

    asyncio.run(serve_stdio())
