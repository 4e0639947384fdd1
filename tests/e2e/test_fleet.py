"""Real nodes behind real HAProxy."""

import asyncio
import json

import fleet
import websockets
from harness import TestCase


class Fleet(TestCase):
    def test_no_world_has_two_owners_or_loses_a_command(self):
        counts = fleet.run(rounds=4, seed=1)
        self.assertEqual((counts["drains"], counts["kills"]), (3, 1))
        self.assertGreaterEqual(counts["commands"], 4 * 6)

    def test_the_proxy_routes_by_node_and_never_by_name(self):
        nodes = self.enterContext(fleet.Fleet(2))
        owner = nodes.place("w", "paused=true")
        slot = nodes.worlds()[0][0]
        game_url = f"tcp://127.0.0.1:{nodes.ports[slot][1]}"
        self.assertEqual((owner["url"], owner["game_url"]), (nodes.url_of(slot), game_url))
        for elsewhere in ("", "/nodes/nobody", nodes.url_of(1 - slot)):
            self.assertEqual(nodes.request("GET", f"{elsewhere}/v1/worlds/w/state").json["error"]["code"], "not_found")
        self.assertEqual(nodes.request("GET", f"{owner['url']}?world=w").headers["Location"][-9:], "/?world=w")
        self.assertEqual(nodes.request("POST", f"{owner['url']}/v1/drain", headers={"Authorization": ""}).status, 401)

        async def follow_the_stream():
            url = f"{owner['url'].replace('https', 'wss')}/v1/worlds/w/stream?encoding=json"
            headers = {"Authorization": f"Bearer {fleet.TOKEN}", "Origin": "https://game.example"}
            async with websockets.connect(url, ssl=nodes.tls, extra_headers=headers) as stream:
                await stream.recv()
                nodes.drain_fully(slot, 1 - slot)
                return [json.loads(message) async for message in stream][-1]

        self.assertEqual(asyncio.run(follow_the_stream())["stream_end"]["moved_to"]["url"], nodes.url_of(1 - slot))
