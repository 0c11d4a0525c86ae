"""The functions that tests call beside the subject's. An exported file gets a copy of each that its tests use."""

import asyncio
import contextlib
import pathlib
import typing


def given_file(name: str, content: bytes) -> pathlib.Path:
    """A file in the test's folder."""
    pathlib.Path(name).write_bytes(content)
    return pathlib.Path(name)


def collect(items: typing.AsyncIterable[object], most: int = 20) -> list[object]:
    """Runs an asynchronous generator to its end, or until it has yielded `most` items."""

    async def gather() -> list[object]:
        gathered = []
        async for item in items:
            gathered.append(item)
            if len(gathered) == most:
                break
        return gathered

    return asyncio.run(gather())


@contextlib.contextmanager
def async_with(manager: typing.AsyncContextManager[object]) -> typing.Iterator[object]:
    """Enters and leaves an asynchronous context manager."""
    with contextlib.closing(asyncio.new_event_loop()) as loop, contextlib.ExitStack() as stack:
        entered = loop.run_until_complete(manager.__aenter__())
        stack.push(lambda *error: loop.run_until_complete(manager.__aexit__(*error)))
        yield entered
