"""`serve`."""


def serve() -> None:
    import asyncio
    import signal

    from ..server.mcp.serve import serve_stdio

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # else it waits for the thread that reads stdin
    asyncio.run(serve_stdio())
