"""Where `tumble serve` takes its settings from, and the form of its log."""

import json
from datetime import datetime

from harness import FALLING_BALL, TestCase, tumble


class Settings(TestCase):
    def settings(self, content):
        return self.write("settings.json", "\ufeff" + (content if isinstance(content, str) else json.dumps(content)))

    def test_a_flag_beats_a_variable_which_beats_the_file(self):
        scene = self.write("lobby.json", FALLING_BALL)
        file = self.settings({"port": 1, "token": "file", "data": str(scene.parent / "kept"), "scenes": [str(scene)]})
        variables = {"TUMBLE_CONFIG": str(file), "TUMBLE_PORT": "2", "TUMBLE_TOKEN": "variable", "TUMBLE_DATA": ""}
        server = self.serve(env=variables)
        self.assertGreater(server.port, 2)
        for token, status in (("file", 401), ("variable", 200)):
            reply = server.request("GET", "/v1/worlds/lobby/state", headers={"Authorization": f"Bearer {token}"})
            self.assertEqual(reply.status, status)
        self.assertTrue((scene.parent / "kept" / "tumble.db").exists())

    def test_a_wrong_setting_is_named(self):
        for content, cause in (
            ({"game_prot": 0}, 'game_prot: unknown key; the nearest is "game_port"'),
            ({"port": 70000}, 'port: "70000" is not a whole number'),
            ({"host": ["a"]}, "host: it must be a string"),
            ({"data": False}, "data: it is not a switch"),
            ({"gamePort": -1}, 'gamePort: "-1" is not a whole number'),
            ({"scenes": "a.glb"}, "scenes: it must be a list"),
            ('{"port": 0, "port": 0}', "port: it is given twice"),
            ("[]", "the settings must be a JSON object"),
            ("{", "the JSON ends too soon"),
        ):
            ended = tumble("serve", "--config", self.settings(content))
            self.assertEqual(ended.returncode, 1)
            self.assertRegex(ended.stderr, r"settings\.json")
            self.assertIn(cause, ended.stderr)
        self.assertIn('TUMBLE_THREADS: "many"', tumble("serve", env={"TUMBLE_THREADS": "many"}).stderr)

    def test_a_token_that_no_header_could_carry_is_refused(self):
        for token in ("secret\n", "secret ", " secret"):
            ended = tumble("serve", "--port=0", "--game-port=0", env={"TUMBLE_TOKEN": token})
            self.assertEqual(ended.returncode, 1)
            self.assertIn("the token has a line break", ended.stderr)

    def test_every_line_of_a_json_log_is_json(self):
        path = 'missing/a "b"\\\n\u00e9.json'
        ended = tumble("serve", "--port=0", "--game-port=0", path, env={"TUMBLE_LOG_FORMAT": "json"})
        (line,) = map(json.loads, ended.stderr.splitlines())
        self.assertEqual(line["level"], "error")
        self.assertIn('a "b"\\?\u00e9.json', line["message"])
        self.assertIsNotNone(datetime.fromisoformat(line["time"]).tzinfo)
