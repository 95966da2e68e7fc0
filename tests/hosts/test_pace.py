"""A browser that has no room is sent only the answers to its own requests."""

import asyncio

from samples import block_graph
from sessions import Client, until

import gatviz
from gatviz.state.state import State


def test_live_training_waits_for_the_browser_and_pause_is_still_answered():
    async def scenario():
        client = Client()
        await client.ask(("hello", None))
        session = client.session
        session.pace.is_limited = True
        await client.ask(("train", "play"), until=lambda message: message["unasked"])
        for frames in range(1, 4):
            await asyncio.sleep(0.3)
            assert sum(message["unasked"] for message in client.messages) == frames
            assert len(session.state.live.history) <= frames + 3
            session.pace.make_room()
            await until(lambda n=frames: sum(m["unasked"] for m in client.messages) > n)
        await client.ask(("train", "pause"), until=lambda message: message["answered"])
        assert not session.scheduler.playing

    asyncio.run(scenario())


def test_a_download_waits_for_room_while_the_sliders_answer():
    async def scenario():
        graph = block_graph(1000)
        client = Client(State.showing(graph, gatviz.train(graph, epochs=1)))
        await client.ask(("hello", None))
        client.session.pace.is_limited = True
        await client.ask(("download", "attention"), until=lambda _: True)
        while not any("piece" in message for message in client.messages):
            client.session.pace.make_room()
            await asyncio.sleep(0.05)
        reply = await client.ask(("set", {"temperature": 3}), until=lambda _: True)
        await asyncio.sleep(0.3)
        assert "frame" in reply
        assert len(client.messages) == 1
        client.session.close()

    asyncio.run(asyncio.wait_for(scenario(), 60))
